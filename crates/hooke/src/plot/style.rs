//! What a user may choose of any figure.

use super::{Content, Figure, Scale};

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
    pub is_log: [bool; 3],
    /// The width and the height, in pixels.
    pub size: Option<[u32; 2]>,
}

impl Style {
    /// The least and the greatest width or height.
    pub const SIDES: [u32; 2] = [300, 4096];
}

impl Figure {
    /// Returns warnings, of values that a logarithmic scale cannot show.
    pub fn restyle(&mut self, style: &Style) -> Vec<String> {
        let [least, most] = Style::SIDES;
        self.size = style
            .size
            .map(|sides| sides.map(|side| side.clamp(least, most)));
        self.title = style
            .title
            .clone()
            .unwrap_or(std::mem::take(&mut self.title));
        let mut warnings = Vec::new();
        for (index, panel) in self.panels.iter_mut().enumerate() {
            let y_label = style.y_label.as_ref().filter(|_| index == 0);
            for (axis, (scale, label)) in [
                (&mut panel.x, style.x_label.as_ref()),
                (&mut panel.y, y_label),
            ]
            .into_iter()
            .enumerate()
            {
                if style.is_log[axis] {
                    warnings.extend(match &panel.content {
                        Content::Map(map) => scale.make_log(map.centers[axis].iter().copied()),
                        Content::Lines(all) => scale
                            .make_log(all.iter().flat_map(|own| &own.points).map(|own| own[axis])),
                    });
                }
                scale.label = label.unwrap_or(&scale.label).clone();
            }
            if let (Content::Map(map), true) = (&mut panel.content, style.is_log[2]) {
                warnings.extend(map.scale.make_log(map.values.iter().copied()));
            }
        }
        warnings.dedup();
        warnings
    }
}

impl Scale {
    /// It stays linear if it would show nothing. Returns a warning.
    fn make_log(&mut self, values: impl Iterator<Item = f64> + Clone) -> Option<String> {
        let (label, mut all) = (&self.label, values.clone());
        self.is_log = all.any(|value| value > 0.0);
        match (self.is_log, values.into_iter().any(|value| value < 0.0)) {
            (false, _) => Some(format!(
                "`{label}` is never above 0, so its scale stays linear."
            )),
            (true, true) => Some(format!(
                "a logarithmic scale leaves out where `{label}` is below 0."
            )),
            (true, false) => None,
        }
    }
}
