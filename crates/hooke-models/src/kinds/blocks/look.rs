//! How a row of blocks looks. A few stand in line, as in the textbooks. Many stand side by side, across
//! their motion, so that their places draw the profile of the fault's slip.

use super::{Blocks, Friction};
use crate::picture::{Bounds, Handle, Picture, Point, Role};

const MOST_IN_LINE: usize = 12;
const MOST_DRAWN: usize = 500;
const MOST_WITH_COILS: usize = 60;

impl Blocks {
    /// How far a block lags behind the driver when it slips: the picture's unit.
    pub(super) fn lag(&self) -> f64 {
        let springs = &*self.springs;
        let friction = |block: usize| match &self.friction {
            Friction::Sticking(friction) => friction.holding[block],
            Friction::RateState(law) => law.steady_friction(block, springs.driver.speed).abs(),
        };
        let lag =
            (0..springs.count()).map(friction).sum::<f64>() / springs.stiffness.iter().sum::<f64>();
        if lag.is_normal() { lag } else { 1.0 }
    }

    /// Where a block's middle is drawn when its position is 0, and the half of its width.
    fn resting_place(&self, block: usize, unit: f64) -> ([f64; 2], f64) {
        let count = self.springs.count() as f64;
        if self.springs.count() <= MOST_IN_LINE {
            return ([block as f64 * 1.4 * unit, 0.0], 0.24 * unit);
        }
        let spacing = 9.0 * unit / count;
        (
            [0.0, 4.5 * unit - (block as f64 + 0.5) * spacing],
            spacing
                * if self.springs.count() <= MOST_WITH_COILS {
                    0.25
                } else {
                    0.5
                },
        )
    }

    pub(super) fn position_at(&self, block: usize, drawn: Point) -> f64 {
        drawn[0] - self.resting_place(block, self.lag()).0[0]
    }

    pub(super) fn bounds_at_the_start(&self) -> Bounds {
        let unit = self.lag();
        let ([x, z], _) = self.resting_place(self.springs.count() - 1, unit);
        Bounds {
            low: [-1.6 * unit, 0.0, z],
            high: [x + 1.1 * unit, 1.2 * unit, -z],
            is_solid_below: true,
        }
    }

    pub(super) fn draw_blocks(&self, t: f64, y: &[f64], picture: &mut Picture) {
        let (count, unit, driver) = (self.springs.count(), self.lag(), self.springs.driver(t));
        let (is_in_line, stride) = (count <= MOST_IN_LINE, count.div_ceil(MOST_DRAWN));
        let threshold = self.sliding_speed(t);
        // The driver's springs are drawn with some length at rest.
        let (ahead, plate) = (
            driver + 0.8 * unit,
            if is_in_line { 1.0 } else { 0.25 } * unit,
        );
        let mut last = None;
        for block in (0..count).step_by(stride) {
            let ([x, z], half) = self.resting_place(block, unit);
            let size = if is_in_line { half } else { 0.09 * unit };
            let (middle, hook) = ([x + y[block], size, z], [x + ahead, plate, z]);
            let role = if y[count + block].abs() > threshold {
                Role::Actuator
            } else {
                Role::Body
            };
            picture.cuboid(middle, [size, size, half * stride as f64], role);
            picture.handles.push(Handle {
                part: block,
                at: middle,
                radius: size,
            });
            let top = [middle[0], 2.0 * size, z];
            if count <= MOST_WITH_COILS {
                picture.spring(top, hook, 12, 0.25 * half.min(size));
                let reach = if is_in_line {
                    [size, 0.0]
                } else {
                    [0.0, -half]
                };
                if let Some(from) = last
                    .replace([middle[0] + reach[0], size, z + reach[1]])
                    .filter(|_| self.springs.coupling > 0.0)
                {
                    picture.spring(
                        from,
                        [middle[0] - reach[0], size, z - reach[1]],
                        if is_in_line { 9 } else { 3 },
                        0.3 * size,
                    );
                }
            } else if block / stride % 4 == 0 {
                picture.rod(top, hook, 0.004 * unit, Role::Link);
            }
        }
        let ([x, z], _) = self.resting_place(count - 1, unit);
        let half = [
            x / 2.0 + if is_in_line { 0.3 } else { 0.08 } * unit,
            0.04 * unit,
            z.abs() + 0.25 * unit,
        ];
        picture.cuboid([ahead + x / 2.0, plate + half[1], 0.0], half, Role::Support);
    }
}
