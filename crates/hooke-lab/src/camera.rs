//! A camera that frames the motion by itself, and can be orbited, panned and zoomed from there.

use glam::{DMat3, DVec2, DVec3};
use hooke::picture::{Bounds, Picture, Point};

/// The focal length, in heights of the view.
const FOCAL_LENGTH: f64 = 2.2;
/// A motion that blows up is followed only so far, in sizes of its expected box.
const FARTHEST_FOLLOWED: f64 = 0.8;
pub const LEAST_MARGIN: f64 = 0.05;
/// What is seen lies within this radius of the box's middle, in its half sides, until more is seen.
const LEAST_RADIUS: f64 = 1.0;

pub struct Camera {
    /// The corners of the expected box, of all that has been seen, and of what is framed as it
    /// glides there.
    expected: [DVec3; 2],
    seen: [DVec3; 2],
    framed: [DVec3; 2],
    /// Few motions reach the corners of their box. So the frame holds only what of the box is in an
    /// ellipsoid, of this radius as seen and as framed; none before the first picture.
    radii: Option<[f64; 2]>,
    /// What is left free at each side, in shares of the view.
    pub margin: f64,
    yaw: f64,
    pitch: f64,
    zoom: f64,
    pan: DVec3,
}

/// A camera as it stands for one frame. In its space x is right, y is up and z is the distance
/// ahead.
#[derive(Clone, Copy)]
pub struct Eye {
    pub position: DVec3,
    /// From the world's axes to its own.
    pub rotation: DMat3,
    /// To the point that it looks at.
    pub distance: f64,
    /// In the units of `size`.
    pub focal_length: f64,
    pub size: DVec2,
}

fn corners(bounds: Bounds) -> [DVec3; 2] {
    [bounds.low, bounds.high].map(DVec3::from)
}

/// Those of all its shapes.
pub fn points_of(picture: &Picture) -> impl Iterator<Item = Point> {
    let of_surfaces = picture.surfaces.iter().flat_map(|own| &own.points);
    let of_rods = picture.rods.iter().flat_map(|own| &own.ends);
    let of_spheres = picture.spheres.iter().map(|own| &own.center);
    of_surfaces.chain(of_rods).chain(of_spheres).copied()
}

impl Camera {
    pub fn new(bounds: Bounds, has_axes: bool) -> Self {
        let expected = corners(bounds);
        // A flat motion is seen nearly face on, and a deep one from its end and side at once.
        // A long, low row is seen from above, as is a sheet, and a map from straight above.
        let [width, height, depth] = (expected[1] - expected[0]).to_array();
        let (yaw, pitch) = match depth / width {
            0.0 => (0.16, 0.13),
            _ if has_axes => (-0.3, 0.2),
            _ if height == 0.0 => (0.0, 1.5),
            0.3..3.0 if height < 0.3 * width.min(depth) => (0.35, 0.55),
            3.0.. if height < 0.6 * width => (-1.35, 0.7),
            ..0.5 => (0.5, 0.15),
            _ => (0.8, 0.25),
        };
        Self {
            expected,
            seen: expected,
            framed: expected,
            radii: has_axes.then_some([3.0_f64.sqrt(); 2]),
            margin: LEAST_MARGIN,
            yaw,
            pitch,
            zoom: 1.0,
            pan: DVec3::ZERO,
        }
    }

    pub fn expected_size(&self) -> f64 {
        (self.expected[1] - self.expected[0]).max_element()
    }

    pub fn is_flat(&self) -> bool {
        let [width, height, depth] = (self.expected[1] - self.expected[0]).to_array();
        depth < 0.3 * width.min(height) || depth == 0.0
    }

    /// The height of the ground: just under all that is framed.
    pub fn ground(&self) -> f64 {
        self.framed[0].y
    }

    pub fn center(&self) -> DVec3 {
        self.framed[0].midpoint(self.framed[1])
    }

    /// Forgets how far the motion has strayed.
    pub fn tighten(&mut self) {
        self.seen = self.expected;
    }

    /// Whether all of a picture is as near as it would follow.
    pub fn can_follow(&self, picture: &Picture) -> bool {
        let is_near = |at: DVec3| {
            at.distance(at.clamp(self.expected[0], self.expected[1]))
                < FARTHEST_FOLLOWED * self.expected_size()
        };
        picture
            .handles
            .iter()
            .all(|handle| is_near(handle.at.into()))
    }

    /// Widens the frame to hold the pictures, gliding there over `seconds`. With `closes_in` it
    /// also narrows slowly, for a motion that settles into a small part of its box.
    pub fn follow(&mut self, bounds: Bounds, pictures: &[&Picture], closes_in: bool, seconds: f64) {
        if corners(bounds) != self.expected {
            self.expected = corners(bounds);
            self.tighten();
        }
        let reach = FARTHEST_FOLLOWED * self.expected_size();
        if closes_in {
            let (ground, least) = (self.seen[0].y, DVec3::splat(0.3 * self.expected_size()));
            let middle = self.seen[0].midpoint(self.seen[1]);
            let half = ((self.seen[1] - middle) * (-0.3 * seconds).exp())
                .max(least.min(self.seen[1] - middle));
            self.seen = [(middle - half).with_y(ground), middle + half];
        }
        for handle in pictures.iter().flat_map(|picture| &picture.handles) {
            let at =
                DVec3::from(handle.at).clamp(self.expected[0] - reach, self.expected[1] + reach);
            let margin = DVec3::new(handle.radius, handle.radius, 0.0);
            self.seen = [self.seen[0].min(at - margin), self.seen[1].max(at + margin)];
        }
        if bounds.is_solid_below {
            self.seen[0].y = bounds.low[1];
        }
        let share = -(-6.0 * seconds).exp_m1();
        self.framed = [0, 1].map(|k| self.framed[k].lerp(self.seen[k], share));
        let radius = self.radius_of(pictures);
        let [seen, framed] = self.radii.unwrap_or([radius; 2]);
        let seen = seen.max(radius);
        self.radii = Some([seen, framed + share * (seen - framed)]);
    }

    fn radius_of(&self, pictures: &[&Picture]) -> f64 {
        let (middle, half) = (
            self.seen[0].midpoint(self.seen[1]),
            self.seen[1] - self.seen[0],
        );
        let scale = 2.0 / half.max(DVec3::splat(0.1 * self.expected_size()));
        let squared = |at: Point| {
            let offset = (DVec3::from(at) - middle) * scale;
            offset.abs().min(DVec3::ONE).length_squared()
        };
        let points = pictures.iter().flat_map(|picture| points_of(picture));
        points.map(squared).fold(LEAST_RADIUS, f64::max).sqrt()
    }

    pub fn orbit(&mut self, pixels: DVec2) {
        self.yaw -= 0.006 * pixels.x;
        self.pitch = (self.pitch + 0.006 * pixels.y).clamp(-0.1, 1.5);
    }

    pub fn pan(&mut self, eye: &Eye, pixels: DVec2) {
        self.pan += eye.rotation.transpose() * DVec3::new(-pixels.x, pixels.y, 0.0) * eye.distance
            / eye.focal_length;
    }

    pub fn zoom(&mut self, factor: f64) {
        self.zoom = (self.zoom * factor).clamp(0.1, 100.0);
    }

    pub fn eye(&self, size: DVec2) -> Eye {
        let ((sin_yaw, cos_yaw), (sin_pitch, cos_pitch)) =
            (self.yaw.sin_cos(), self.pitch.sin_cos());
        let ahead = -DVec3::new(sin_yaw * cos_pitch, sin_pitch, cos_yaw * cos_pitch);
        let right = DVec3::new(cos_yaw, 0.0, -sin_yaw);
        let rotation = DMat3::from_cols(right, right.cross(ahead), ahead).transpose();
        let (focal_length, half) = (
            FOCAL_LENGTH * size.y,
            (self.framed[1] - self.framed[0]) / 2.0,
        );
        let radius = self.radii.map_or(f64::INFINITY, |own| own[1]);
        // A grid of five points a side, drawn in to the ellipsoid. The margin covers its gaps.
        let to_fit = |index: i32| {
            let way =
                DVec3::from_array([1, 5, 25].map(|place| f64::from(index / place % 5 - 2) / 2.0));
            let at = rotation * (half * way.clamp_length_max(radius));
            (at.truncate().abs() / ((0.5 - self.margin) * size)).max_element() * focal_length - at.z
        };
        let distance = (0..125).map(to_fit).fold(f64::MIN_POSITIVE, f64::max) / self.zoom;
        Eye {
            position: self.center() + self.pan - distance * ahead,
            rotation,
            distance,
            focal_length,
            size,
        }
    }
}

impl Eye {
    pub fn to_own_space(self, point: DVec3) -> DVec3 {
        self.rotation * (point - self.position)
    }

    /// Where a point appears, from the view's top left, and the pixels in a metre there.
    pub fn project(&self, point: DVec3) -> Option<(DVec2, f64)> {
        let at = self.to_own_space(point);
        let scale = self.focal_length / at.z;
        (at.z > 0.0).then(|| (self.size / 2.0 + scale * DVec2::new(at.x, -at.y), scale))
    }

    pub fn ahead(&self) -> DVec3 {
        self.rotation.row(2)
    }

    /// The point under a pixel, in the plane through `anchor` with this normal.
    pub fn point_in_plane(&self, pixel: DVec2, anchor: DVec3, normal: DVec3) -> Option<DVec3> {
        let offset = pixel - self.size / 2.0;
        let ray = self.rotation.transpose() * DVec3::new(offset.x, -offset.y, self.focal_length);
        let along = (anchor - self.position).dot(normal) / ray.dot(normal);
        (along > 0.0 && along.is_finite()).then(|| self.position + along * ray)
    }
}

#[cfg(test)]
mod tests {
    use hooke::{Scene, Simulation};

    use super::*;

    #[test]
    fn a_point_anywhere_in_its_box_is_seen_from_every_side() {
        let mut picture = Picture::default();
        Simulation::new(&Scene::open("simple-pendulum").unwrap()).draw(&mut picture);
        picture.rods.clear();
        picture.handles.clear();
        picture.spheres.truncate(1);
        let bounds = Bounds::new([-1.0; 3], [1.0; 3]);
        for round in 0..2000 {
            let scattered = |k: f64| (f64::from(round) * k.sqrt()).fract() * 2.0 - 1.0;
            let point = [2.0, 3.0, 5.0].map(|k| (1.3 * scattered(k)).clamp(-1.0, 1.0));
            picture.spheres[0].center = point;
            let mut camera = Camera::new(bounds, false);
            camera.follow(bounds, &[&picture], false, 0.0);
            camera.orbit(DVec2::new(600.0 * scattered(7.0), 200.0 * scattered(11.0)));
            let eye = camera.eye(DVec2::splat(400.0));
            let (pixel, _) = eye.project(point.into()).unwrap();
            assert!(
                (pixel - 200.0).abs().max_element() < 200.0,
                "{point:?} at {pixel}"
            );
        }
    }

    #[test]
    fn it_frames_its_box_and_finds_the_point_under_a_pixel() {
        let mut camera = Camera::new(Bounds::new([0.0, -1.0, 0.0], [8.0, 1.0, 0.0]), false);
        camera.orbit(DVec2::new(40.0, 25.0));
        let eye = camera.eye(DVec2::new(300.0, 600.0));
        for corner in [DVec3::new(0.0, -1.0, 0.0), DVec3::new(8.0, 1.0, 0.0)] {
            let (pixel, _) = eye.project(corner).unwrap();
            assert!(
                pixel.min_element() > 0.0 && (eye.size - pixel).min_element() > 0.0,
                "{pixel}"
            );
            assert!(
                eye.point_in_plane(pixel, DVec3::ZERO, DVec3::Z)
                    .unwrap()
                    .distance(corner)
                    < 1e-9
            );
        }
    }
}
