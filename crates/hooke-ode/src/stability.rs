//! Linear stability, measured by stepping the damped oscillator x″ = −ω²x − γx′ with the method
//! itself.

use crate::engine::{Settings, StepRequest, Stepper, SystemStepper};
use crate::{Drag, Jacobian, Method, SecondOrder};

/// Growth below this, for a step, is rounding.
const NEUTRAL: f64 = 1.0 + 1e-12;

struct Oscillator {
    omega: f64,
    damping: f64,
}

impl SecondOrder for Oscillator {
    fn acceleration(&self, _t: f64, q: &[f64], v: &[f64], out: &mut [f64]) {
        out[0] = -self.omega * self.omega * q[0] - self.damping * v[0];
    }

    fn drag(&self, rates: &mut [f64]) -> Drag {
        rates[0] = self.damping;
        Drag::Linear
    }

    fn acceleration_jacobian(&self, _t: f64, _q: &[f64], _v: &[f64], out: &mut Jacobian) -> bool {
        out.add(0, 0, -self.omega * self.omega);
        out.add(0, 1, -self.damping);
        true
    }
}

impl Method {
    /// The factor by which one step `dt` multiplies the amplitude of an oscillation
    /// x″ = −ω²x − γx′, in the long run. Above 1 the method is unstable. Adaptive methods pick
    /// their own steps, and give 1.
    ///
    /// ```
    /// # use hooke_ode::Method;
    /// let growth = Method::Euler.growth(0.1, 3.0, 0.0);
    /// assert!((growth - 0.3_f64.hypot(1.0)).abs() < 1e-12);
    /// ```
    pub fn growth(self, dt: f64, omega: f64, damping: f64) -> f64 {
        if self.is_adaptive() || self.needs_links() {
            return 1.0;
        }
        // With the step as the unit of time, the matrix below is well scaled.
        let oscillator = Oscillator {
            omega: omega * dt,
            damping: damping * dt,
        };
        let mut stepper = SystemStepper::new(
            oscillator,
            &Settings {
                dt: 1.0,
                ..Settings::new(self)
            },
            0.0,
            &[0.0; 2],
        );
        let [[a, c], [b, d]] = [[1.0, 0.0], [0.0, 1.0]].map(|mut state| {
            stepper.reset(0.0, &state);
            match stepper.advance(StepRequest {
                until: 1.0,
                end: 1.0,
                max_steps: 1,
            }) {
                Ok(()) => stepper.read(1.0, &mut state),
                Err(_) => state = [f64::NAN; 2],
            }
            state
        });
        let discriminant = ((a - d) / 2.0).powi(2) + b * c;
        let radius = if discriminant < 0.0 {
            (a * d - b * c).sqrt()
        } else {
            (a + d).abs() / 2.0 + discriminant.sqrt()
        };
        if radius.is_nan() {
            f64::INFINITY
        } else {
            radius
        }
    }

    /// The step up to which the method is stable on x″ = −ω²x − γx′: infinite if every step is, and
    /// 0 if none is, as for Euler's method without damping.
    ///
    /// ```
    /// # use hooke_ode::Method;
    /// assert!((Method::Verlet.stability_limit(4.0, 0.0) - 0.5).abs() < 1e-9);
    /// assert_eq!(Method::Midpoint.stability_limit(4.0, 0.0), 0.0);
    /// ```
    pub fn stability_limit(self, omega: f64, damping: f64) -> f64 {
        let rate = omega.max(damping);
        if self.is_adaptive() || self.is_implicit() || self.needs_links() || rate == 0.0 {
            return f64::INFINITY;
        }
        let stable = |dt: f64| self.growth(dt, omega, damping) <= NEUTRAL;
        if damping == 0.0 && !stable(0.1 / omega) {
            return 0.0;
        }
        // The first unstable step, from below: some methods have stable islands past it.
        let (mut low, mut high) = (0.0, 0.25 / rate);
        while stable(high) {
            if high * rate > 1e9 {
                return f64::INFINITY;
            }
            (low, high) = (high, high * if high * rate < 8.0 { 1.1 } else { 2.0 });
        }
        for _ in 0..50 {
            let middle = (low + high) / 2.0;
            *if stable(middle) { &mut low } else { &mut high } = middle;
        }
        low
    }
}
