//! What a user may choose of any figure.

use hooke_schema::format::figure;

use super::{Figure, Marks, Panel, Scale};

/// Choices that replace a figure's own. The default replaces none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Style {
    /// An empty one leaves the title out.
    pub title: Option<String>,
    /// Of the axis across, in every panel.
    pub x_label: Option<String>,
    /// Of the upright axis, in the first panel.
    pub y_label: Option<String>,
    /// Whether the axis across, the upright axis, and a map's colours have logarithmic scales.
    pub is_log: [Option<bool>; 3],
    /// Whether both axes have one scale.
    pub has_equal_scales: bool,
    /// Whether the curves are drawn as their points alone.
    pub has_points_only: bool,
    /// The levels whose lines are drawn on a map.
    pub contours: Vec<f64>,
    /// The width and the height, in pixels.
    pub size: Option<[u32; 2]>,
}

impl Style {
    /// The least and the greatest width or height.
    pub const SIDES: [u32; 2] = [300, 4096];
}

impl Figure {
    /// Returns warnings, of what it cannot show.
    pub fn restyle(&mut self, style: &Style) -> Vec<String> {
        let ([least, most], mut warnings) = (Style::SIDES, Vec::new());
        self.size = (style.size).map(|sides| sides.map(|side| side.clamp(least, most)));
        self.title = (style.title.clone()).unwrap_or(std::mem::take(&mut self.title));
        for (index, panel) in self.panels.iter_mut().enumerate() {
            warnings.extend(panel.restyle(style));
            let y_label = style.y_label.as_ref().filter(|_| index == 0);
            for (scale, label) in [
                (&mut panel.x, style.x_label.as_ref()),
                (&mut panel.y, y_label),
            ] {
                scale.label = label.unwrap_or(&scale.label).clone();
            }
        }
        warnings.dedup();
        warnings
    }
}

impl Panel {
    fn restyle(&mut self, style: &Style) -> Vec<String> {
        let mut warnings = Vec::new();
        self.has_equal_scales |= style.has_equal_scales;
        for own in self.series.iter_mut().filter(|_| style.has_points_only) {
            if matches!(own.marks, Marks::Line | Marks::LineAndPoints) {
                own.marks = Marks::Points;
            }
        }
        let of_series = self
            .series
            .iter()
            .flat_map(|own| &own.points)
            .map(|own| own[0] + 0.0 * own[1]);
        let of_map = self.map.iter().flat_map(|own| own.values.iter().copied());
        let mut values = of_series.chain(of_map).peekable();
        if values.peek().is_some() && !values.any(f64::is_finite) {
            let label = &self.map.as_ref().map_or(&self.y, |own| &own.scale).label;
            warnings.push(format!(
                "`{label}` is never a number, so its panel is empty."
            ));
        }
        for (axis, scale) in [&mut self.x, &mut self.y].into_iter().enumerate() {
            let own = self
                .series
                .iter()
                .filter(|own| !matches!(own.marks, Marks::Dashes(_)));
            let of_series = own.flat_map(|own| &own.points).map(|point| point[axis]);
            let of_map = self
                .map
                .iter()
                .flat_map(|own| own.centers[axis].iter().copied());
            // A map's row at zero is as lost as one below.
            let of_map = of_map.map(|own| if own == 0.0 { -1.0 } else { own });
            warnings.extend(scale.choose(style.is_log[axis], of_series.chain(of_map)));
        }
        let Some(map) = &mut self.map else {
            return warnings;
        };
        warnings.extend(
            map.scale
                .choose(style.is_log[2], map.values.iter().copied()),
        );
        let [least, most] =
            [f64::min, f64::max].map(|pick| map.values.iter().copied().fold(f64::NAN, pick));
        for &level in &style.contours {
            match (least..=most).contains(&level) && least < most {
                true => map.contours.push(level),
                false => warnings.push(format!(
                    "there is no contour at {}, since the map runs from {} to {}.",
                    figure(level, 6),
                    figure(least, 6),
                    figure(most, 6)
                )),
            }
        }
        warnings
    }
}

impl Scale {
    /// It stays linear if it would show nothing. Returns a warning.
    fn choose(
        &mut self,
        is_log: Option<bool>,
        values: impl Iterator<Item = f64> + Clone,
    ) -> Option<String> {
        let (label, mut all) = (&self.label, values.clone());
        self.is_log = is_log? && all.any(|value| value > 0.0);
        match (self.is_log, values.into_iter().any(|value| value < 0.0)) {
            (false, _) => {
                is_log?.then(|| format!("`{label}` is never above 0, so its scale stays linear."))
            }
            (true, true) => Some(format!(
                "a logarithmic scale leaves out where `{label}` is not above 0."
            )),
            (true, false) => None,
        }
    }
}
