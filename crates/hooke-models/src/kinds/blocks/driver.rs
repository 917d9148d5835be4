//! The driver's motion.
//!
//! A speed that is a formula is integrated once, in panels. Within each it is smooth and keeps its
//! sign, and so the place is a polynomial that moves one way. The panels are made in order, as far
//! as they are asked for, and do not depend on what was asked.

use std::f64::consts::PI;
use std::sync::{Arc, PoisonError, RwLock};

use hooke_expr::Expression;
use hooke_schema::key::{LARGEST, most_parts};

const NODES: usize = 12;
/// A cycle of a sine takes about six.
const MOST_PANELS: usize = most_parts(1_000_000, 200_000) as usize;
/// A search without an end looks through so many at a time.
const PANELS_IN_SIGHT: usize = 256;
/// Of a panel's last Chebyshev terms, as a share of its speed.
const TOLERANCE: f64 = 1e-12;

#[derive(Clone)]
pub struct Driver {
    /// Its place at t = 0. That is 0 until its speed is changed in mid-run.
    pub shift: f64,
    /// At the run's start.
    pub speed: f64,
    /// None if the speed is steady.
    table: Option<Arc<Table>>,
}

struct Table {
    formula: Expression,
    start: f64,
    /// The place at t = 0, from that at its start.
    origin: f64,
    panels: RwLock<Vec<Panel>>,
}

#[derive(Clone, Copy)]
struct Panel {
    start: f64,
    end: f64,
    /// At its start.
    place: f64,
    /// The greatest speed up to its end.
    fastest: f64,
    /// Chebyshev's terms of the speed.
    terms: [f64; NODES],
    is_steady: bool,
}

impl Panel {
    /// By Clenshaw's sum, over the terms (cₖ₋₁ − cₖ₊₁)/2k of the integral.
    fn travel(&self, elapsed: f64) -> f64 {
        if self.is_steady {
            return self.terms[0] * elapsed;
        }
        let (half, term) = ((self.end - self.start) / 2.0, |k: usize| {
            self.terms.get(k).copied().unwrap_or(0.0)
        });
        let (u, mut sums, mut at_start) = (elapsed / half - 1.0, [0.0; 2], 0.0);
        for k in (1..=NODES).rev() {
            let own = (term(k - 1) * if k == 1 { 2.0 } else { 1.0 } - term(k + 1)) / (2 * k) as f64;
            sums = [own + 2.0 * u * sums[0] - sums[1], sums[0]];
            at_start += if k % 2 == 0 { own } else { -own };
        }
        half * (u * sums[0] - sums[1] - at_start)
    }
}

impl Table {
    fn speed(&self, t: f64) -> f64 {
        self.formula.evaluate(t, &[], &mut Vec::new())
    }

    /// None if the speed is no polynomial of one sign between the ends of `like`.
    fn fit(&self, like: Panel) -> Option<Panel> {
        let (bounds, length) = (
            self.formula.enclose_over([like.start, like.end]),
            like.end - like.start,
        );
        if !bounds.is_smooth || !(-LARGEST..=LARGEST).contains(&bounds.range.width()) {
            return None;
        } else if bounds.range.width() == 0.0 {
            return self.steady(like);
        }
        let angles: [f64; NODES] = std::array::from_fn(|k| PI * (k as f64 + 0.5) / NODES as f64);
        let speeds =
            angles.map(|angle| self.speed(like.start + length * (1.0 + angle.cos()) / 2.0));
        let terms: [f64; NODES] = std::array::from_fn(|k| {
            let products = speeds
                .iter()
                .zip(angles)
                .map(|(speed, angle)| speed * (k as f64 * angle).cos());
            products.sum::<f64>() * if k == 0 { 1.0 } else { 2.0 } / NODES as f64
        });
        let [low, high] = speeds
            .iter()
            .fold([f64::MAX, f64::MIN], |[low, high], &own| {
                [own.min(low), own.max(high)]
            });
        let size = high.max(-low);
        // The rounding of the time, and of terms as large as the speed has been.
        let noise = 16.0
            * f64::EPSILON
            * ((high - low) * like.end.abs().max(like.start.abs()) / length + like.fastest);
        let is_resolved =
            terms[NODES - 2].abs() + terms[NODES - 1].abs() <= TOLERANCE * size + noise;
        (is_resolved && size <= LARGEST && (low >= -noise || high <= noise)).then_some(Panel {
            fastest: like.fastest.max(size),
            terms,
            is_steady: false,
            ..like
        })
    }

    fn steady(&self, like: Panel) -> Option<Panel> {
        let speed = self.speed(like.start.midpoint(like.end));
        (speed.abs() <= LARGEST).then(|| Panel {
            fastest: like.fastest.max(speed.abs()),
            terms: [speed; NODES],
            is_steady: true,
            ..like
        })
    }

    /// None where the speed has no value.
    fn next_panel(&self, earlier: &[Panel]) -> Option<Panel> {
        let last = earlier.last();
        let start = last.map_or(self.start, |own| own.end);
        let between = |start: f64, end: f64| Panel {
            start,
            end,
            place: last.map_or(0.0, |own| own.place + own.travel(own.end - own.start)),
            fastest: last.map_or(0.0, |own| own.fastest),
            terms: [0.0; NODES],
            is_steady: true,
        };
        let shortest = (16.0 * f64::EPSILON * start.abs()).max(1e-18);
        let recent = earlier.iter().rev().take(4).map(|own| own.end - own.start);
        let longest = (2.0 * recent.reduce(f64::max).unwrap_or(0.5)).max(shortest);
        let lengths = std::iter::successors(Some(longest), |length| Some(length / 2.0));
        let mut fits = lengths
            .take_while(|&length| length >= shortest)
            .filter_map(|length| self.fit(between(start, start + length)));
        let Some(mut good) = fits.next() else {
            return self.steady(between(start, start + shortest));
        };
        let mut bad = good.end + (good.end - start);
        if good.end == start + longest || self.fit(between(good.end, bad)).is_some() {
            return Some(good);
        }
        // A jump, a kink or a turn is near, and the panel is to end at it.
        while bad - good.end > 4.0 * f64::EPSILON * bad.abs().max(good.end.abs()).max(shortest) {
            match self.fit(between(start, good.end.midpoint(bad))) {
                Some(longer) => good = longer,
                None => bad = good.end.midpoint(bad),
            }
        }
        Some(good)
    }

    /// The one that holds this time. If there is none, the error is where the last one ends.
    fn panel(&self, t: f64) -> Result<Panel, f64> {
        let holding = |panels: &[Panel]| {
            panels
                .get(panels.partition_point(|own| own.end <= t))
                .copied()
        };
        if let Some(found) = holding(&self.panels.read().unwrap_or_else(PoisonError::into_inner)) {
            return Ok(found);
        }
        let mut panels = self.panels.write().unwrap_or_else(PoisonError::into_inner);
        loop {
            let end = panels.last().map_or(self.start, |own| own.end);
            if let Some(found) = holding(&panels) {
                return Ok(found);
            }
            let next =
                (panels.len() < MOST_PANELS && end < LARGEST).then(|| self.next_panel(&panels));
            panels.push(next.flatten().ok_or(end)?);
        }
    }

    /// From the table's start. It is NaN where there is no panel.
    fn place(&self, epoch: f64, elapsed: f64) -> f64 {
        let within = |own: Panel| own.place + own.travel(epoch - own.start + elapsed);
        self.panel(epoch + elapsed).map_or(f64::NAN, within)
    }
}

impl Driver {
    pub fn steady(speed: f64) -> Self {
        Self {
            shift: 0.0,
            speed,
            table: None,
        }
    }

    /// For a run that starts at this time.
    pub fn following(formula: Expression, start: f64) -> Self {
        let mut table = Table {
            formula,
            start: start.min(0.0),
            origin: 0.0,
            panels: RwLock::default(),
        };
        table.origin = table.place(0.0, 0.0);
        Self {
            shift: 0.0,
            speed: table.speed(start),
            table: Some(Arc::new(table)),
        }
    }

    #[inline]
    pub fn is_steady(&self) -> bool {
        self.table.is_none()
    }

    pub fn place(&self, t: f64) -> f64 {
        self.shift
            + self
                .table
                .as_ref()
                .map_or(self.speed * t, |table| table.place(t, 0.0) - table.origin)
    }

    /// How far it goes from one time. That keeps its digits, however late the time is.
    #[inline]
    pub fn travel(&self, epoch: f64, elapsed: f64) -> f64 {
        let Some(table) = &self.table else {
            return self.speed * elapsed;
        };
        match table.panel(epoch + elapsed) {
            Ok(own) if own.is_steady && own.start <= epoch => own.travel(elapsed),
            _ => table.place(epoch, elapsed) - table.place(epoch, 0.0),
        }
    }

    /// The greatest speed that it has had by about this time.
    pub fn fastest(&self, t: f64) -> f64 {
        let panel = self.table.as_ref().and_then(|table| table.panel(t).ok());
        panel.map_or(self.speed.abs(), |own| own.fastest)
    }

    /// The next time at which its speed may jump, bend or turn.
    pub fn next_change(&self, t: f64) -> f64 {
        let panel = self.table.as_ref().and_then(|table| table.panel(t).ok());
        panel.map_or(f64::INFINITY, |own| own.end)
    }

    /// The first time within a range at which its travel `has_arrived`, which must go on holding as
    /// it moves farther out. The error is how far it has looked. Times count from the epoch.
    pub fn arrival(
        &self,
        epoch: f64,
        [from, to]: [f64; 2],
        has_arrived: impl Fn(f64) -> bool,
    ) -> Result<f64, f64> {
        let (holds, mut before, mut t) = (
            |elapsed| has_arrived(self.travel(epoch, elapsed)),
            from,
            epoch + from,
        );
        if holds(from) {
            return Ok(from);
        }
        for _ in 0..if to.is_finite() {
            usize::MAX
        } else {
            PANELS_IN_SIGHT
        } {
            t = self.next_change(t);
            if before >= to || t == f64::INFINITY {
                break;
            }
            let mut after = (t - epoch).clamp(before, to);
            if holds(after) {
                while let Some(middle) =
                    Some(before.midpoint(after)).filter(|&own| before < own && own < after)
                {
                    *if holds(middle) {
                        &mut after
                    } else {
                        &mut before
                    } = middle;
                }
                return Ok(after);
            }
            before = after;
        }
        Err(before)
    }

    /// Why it has no place at about this time, if it has none.
    pub fn failure(&self, t: f64) -> Option<String> {
        let table = self.table.as_ref()?;
        let end = table.panel(t).err()?;
        let time = hooke_schema::format::figure(end, 6);
        Some(
            match table
                .panels
                .read()
                .is_ok_and(|panels| panels.len() == MOST_PANELS)
            {
                true => format!(
                    "model.driver_speed changes too often to be followed past t = {time} s, in {MOST_PANELS} \
                 smooth pieces; slow its changes, or shorten the run"
                ),
                false => format!(
                    "model.driver_speed has no value after t = {time} s; correct its formula"
                ),
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use hooke_expr::Meaning;

    use super::*;

    fn driver(text: &str, start: f64) -> Driver {
        let meaning = |name: &str| {
            (name == "t")
                .then_some(Meaning::Time)
                .ok_or_else(String::new)
        };
        Driver::following(Expression::parse(text, &meaning).unwrap(), start)
    }

    #[test]
    fn its_place_is_the_integral_across_jumps_pulses_and_many_cycles() {
        for (text, start, t, expected) in [
            ("if(t < 100, 1, 10)", 0.0, 250.0, 1600.0),
            ("if(t > 1e6 and t < 1e6 + 0.5, 4, 0)", 0.0, 1e9, 2.0),
            ("exp(-(t - 5000)^2)", 0.0, 1e4, PI.sqrt()),
            ("cos(t)", -2.0, 3000.0, 3000.0_f64.sin()),
            ("1 - cos(t)", 0.0, 100.0, 100.0 - 100.0_f64.sin()),
            ("mod(t, 3) < 1", 0.0, 300.5, 100.5),
            ("sqrt(t)", 0.0, 9.0, 18.0),
            ("abs(t - 2)", 0.0, 5.0, 6.5),
        ] {
            let own = driver(text, start);
            assert!(
                (own.place(t) - expected).abs() < 1e-7,
                "{text}: {}",
                own.place(t)
            );
            let panels = own.table.unwrap().panels.read().unwrap().len();
            assert!(panels < 4000, "{text}: {panels}");
        }
    }

    #[test]
    fn it_finds_the_first_arrival_and_says_where_its_speed_has_no_value() {
        let found = driver("cos(t)", 0.0).arrival(1.0, [1.0, f64::INFINITY], |travel| {
            travel >= 0.99 - 1.0_f64.sin()
        });
        assert!((found.unwrap() + 1.0 - 2.0 * PI - 0.99_f64.asin()).abs() < 1e-9);
        let failure = driver("sqrt(7 - t)", 0.0).failure(8.0).unwrap();
        assert!(failure.contains("no value after t = 7 s"), "{failure}");
    }
}
