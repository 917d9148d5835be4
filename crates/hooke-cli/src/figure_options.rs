//! The options that style a figure.

use std::path::Path;

use clap::{Args, ValueEnum};
use hooke::plot::{Chart, ImageFormat, Style};

use crate::problem::{Outcome, Problem};

#[derive(Args)]
#[command(next_help_heading = "Figure")]
pub struct FigureOptions {
    /// The figure's title. An empty one leaves it out
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    title: Option<String>,
    /// The label of the axis across
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    x_label: Option<String>,
    /// The label of the upright axis, in the first panel
    #[arg(
        long,
        value_name = "TEXT",
        requires = "plot",
        allow_hyphen_values = true
    )]
    y_label: Option<String>,
    /// The scales that are logarithmic, as x,y
    #[arg(long, value_name = "SCALES", requires = "plot", value_delimiter = ',')]
    log: Vec<Scale>,
    /// The scales that are linear, where they would be logarithmic
    #[arg(long, value_name = "SCALES", requires = "plot", value_delimiter = ',')]
    linear: Vec<Scale>,
    /// Give both axes one scale
    #[arg(long, requires = "plot")]
    equal: bool,
    /// Draw the points, and leave out the lines
    #[arg(long, requires = "plot")]
    points: bool,
    /// In pixels [default: 1100 wide, and as high as its panels need]
    #[arg(long, value_name = "WxH", requires = "plot")]
    #[arg(value_parser = |text: &str| parse_size(text, Style::SIDES))]
    size: Option<[u32; 2]>,
}

#[derive(Args)]
#[command(next_help_heading = "Figure")]
pub struct ChartOptions {
    /// What the figure has across: a quantity, or a sweep's varied key
    #[arg(
        long,
        value_name = "QUANTITY",
        requires = "plot",
        allow_hyphen_values = true
    )]
    x: Option<String>,
    /// The quantities that it has upward
    #[arg(
        long,
        value_name = "A,B",
        requires = "plot",
        allow_hyphen_values = true
    )]
    y: Vec<String>,
    /// Lay over it a formula of what it has across, as "exp(-t/8)". Repeatable
    #[arg(
        long,
        value_name = "EXPR",
        requires = "plot",
        allow_hyphen_values = true
    )]
    overlay: Vec<String>,
}

impl ChartOptions {
    pub fn chart(&self) -> Chart {
        let mut chart = Chart::default();
        (chart.x, chart.y, chart.overlays) = (self.x.clone(), self.y.clone(), self.overlay.clone());
        chart
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Scale {
    X,
    Y,
    /// Of a map
    Color,
}

/// How a figure is to be written.
#[derive(Clone)]
pub struct Image {
    pub format: ImageFormat,
    pub style: Style,
}

impl FigureOptions {
    /// For the file of `--plot`, if there is one.
    pub fn image(&self, path: Option<&Path>) -> Outcome<Image> {
        let format = path.map_or(Ok(ImageFormat::Png), |path| {
            let refusal = format!("--plot {} must end in .png or .svg", path.display());
            ImageFormat::of(path).ok_or(Problem::Refused(refusal))
        })?;
        let mut style = Style::default();
        (style.title, style.size) = (self.title.clone(), self.size);
        (style.x_label, style.y_label) = (self.x_label.clone(), self.y_label.clone());
        style.is_log = [Scale::X, Scale::Y, Scale::Color].map(|scale| {
            let is_log = self.log.contains(&scale);
            (is_log || self.linear.contains(&scale)).then_some(is_log)
        });
        (style.has_equal_scales, style.has_points_only) = (self.equal, self.points);
        Ok(Image { format, style })
    }
}

pub fn parse_size(text: &str, [least, most]: [u32; 2]) -> Result<[u32; 2], String> {
    let side = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|side| (least..=most).contains(side))
    };
    let size = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| {
        format!("it must be a width and a height from {least} to {most}, as in 1280x720")
    })
}
