//! How fast the motions are that a string's start excites.
//!
//! With Eₖ the energy of the mode of frequency ωₖ, RK4 puts it out of phase by ωₖ⁵h⁴t/120. The
//! error of the whole, measured by energy, is that of one mode with ω¹⁰ = Σ Eₖωₖ¹⁰ / Σ Eₖ. These
//! sums need no modes. With ÿ = −K·b and b = Ly + gravity/K, where L takes the second difference, and any
//! fourth, over the share of the mass; and with products weighted by that share,
//!
//! ```text
//! Σ Eₖ ∝ v·v/K + b·L⁻¹b        Σ Eₖωₖ¹⁰ ∝ K⁵·(v·L⁵v/K + b·L⁴b)
//! ```

use super::chain::Chain;

/// A kink has b·L⁴b = 70·b·b, the middle one of the binomial coefficients of 8. In the middle of n
/// beads, it has b·L⁻¹b = n/4 of b·b.
const KINK: f64 = 4.0 * 70.0;

impl Chain {
    /// Of a linear string with this highest frequency. The state is used up.
    pub fn excited_frequency(&self, mut state: Vec<f64>, highest: f64) -> f64 {
        let squared = |values: &[f64]| {
            let terms = values.iter().enumerate();
            terms
                .map(|(bead, x)| self.density_share(bead) * x * x)
                .sum::<f64>()
        };
        let (y, v) = state.split_at_mut(self.beads);
        let kinetic = squared(v) / self.stiffness;
        let fast_kinetic = [(); 3].map(|()| self.difference(v))[2] / self.stiffness;
        let stretch = self.difference(y);
        y.iter_mut()
            .for_each(|b| *b += self.gravity / self.stiffness);
        let (force, bend) = (squared(y), self.difference(y));
        self.difference(y);
        // Under gravity, b·L⁻¹b is bounded from below by Cauchy and Schwarz.
        let potential = if self.gravity == 0.0 {
            stretch
        } else {
            force * (force / bend)
        };
        let share = ((fast_kinetic + squared(y)) / (kinetic + potential)).max(0.0);
        // A drive that starts at once sends out a kink, as a pluck has.
        let is_driven = self.ends.iter().any(|end| end.is_driven());
        let of_drive = f64::from(is_driven) * KINK / self.beads as f64;
        let shortest = if self.is_plain() {
            2.0
        } else {
            highest / self.stiffness.sqrt()
        };
        let of_drive = of_drive * (shortest / 2.0).powi(10);
        self.stiffness.sqrt() * share.max(of_drive).min(shortest.powi(10)).powf(0.1)
    }

    /// Replaces x by Lx, and returns x·Lx.
    fn difference(&self, x: &mut [f64]) -> f64 {
        // A bead's result waits until no other needs its old value.
        let (mut waiting, mut product) = ([0.0; 2], 0.0);
        for bead in 0..x.len() + 2 {
            let mut result = 0.0;
            if bead < x.len() {
                result = -self.force(bead, x, [0.0; 2]);
                product += x[bead] * result;
                result /= self.density_share(bead);
            }
            let due = std::mem::replace(&mut waiting[bead % 2], result);
            if bead >= 2 {
                x[bead - 2] = due;
            }
        }
        product
    }
}
