//! The forces on a bob, from the accelerations of the chain.

use glam::DVec3;

use super::Pendulum;
use crate::FreeBody;
use crate::rods::directions;

impl Pendulum {
    pub(super) fn torque(&self, t: f64) -> f64 {
        self.drive.torque * (self.drive.omega * (t + self.lead)).sin()
    }

    /// Each rod carries what the bobs below it need beside their other forces.
    pub(super) fn forces_on(&self, part: usize, t: f64, y: &[f64]) -> FreeBody {
        let (count, lengths) = (self.rods.count(), self.rods.lengths());
        let mut rates = vec![0.0; 2 * count];
        (self.mechanism.system(t, y)).derivative(t + self.lead, y, &mut rates);
        let (mut velocity, mut acceleration) = (DVec3::ZERO, DVec3::ZERO);
        let (mut own, mut needs) = (FreeBody::default(), [DVec3::ZERO; 2]);
        for (bob, &mass) in self.rods.masses().iter().enumerate() {
            let ([outward, ahead], omega) = (directions(y[bob]), y[count + bob]);
            velocity += lengths[bob] * omega * ahead;
            acceleration += lengths[bob] * (rates[count + bob] * ahead - omega * omega * outward);
            let push = f64::from(bob == 0) * self.torque(t) / lengths[0];
            let body = FreeBody::of_mass(mass, self.gravity, self.mechanism.damping(), velocity)
                .with("drive", push * ahead);
            if bob >= part {
                needs[usize::from(bob > part)] += mass * acceleration - body.sum();
            }
            if bob == part {
                own = body;
            }
        }
        own.with("tension", needs[0] + needs[1])
            .with("tension", -needs[1])
    }
}
