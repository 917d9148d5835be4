//! `hooke render`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::figure_options::parse_size;
use crate::problem::{Outcome, Problem};
use crate::scene_options::{Changes, Variations};

const SIDES: [u32; 2] = [16, 4096];

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    #[command(flatten)]
    changes: Changes,
    #[command(flatten)]
    variations: Variations,
    /// A .png of the last moment, or a .gif or .mp4 of the whole run
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// In pixels [default: 1280x720, and 640x400 for a .gif]
    #[arg(long, value_name = "WxH", value_parser = |text: &str| parse_size(text, SIDES))]
    size: Option<[u32; 2]>,
    /// Frames a second [default: 60, and 25 for a .gif, which can have 50]
    #[arg(long, value_name = "N", value_parser = parse_rate)]
    fps: Option<f64>,
    /// Put the instruments of view.plots beside the picture
    #[arg(long)]
    plots: bool,
    /// The colours
    #[arg(long, value_enum, default_value = "light")]
    theme: Theme,
    /// Print the count of frames as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Theme {
    Light,
    Dark,
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|rate| (0.1..=1000.0).contains(rate))
        .ok_or("it must be a number from 0.1 to 1000")
}

#[cfg(not(feature = "lab"))]
pub fn execute(_options: &Options) -> Outcome {
    Err(Problem::Device(
        "this hooke was built without the lab, which draws the pictures; build it with the \
         default features"
            .to_owned(),
    ))
}

#[cfg(feature = "lab")]
pub fn execute(options: &Options) -> Outcome {
    use hooke::internal::figure;
    use hooke_lab::internal::{Film, FilmSettings};

    use crate::movie::Format;
    use crate::outputs::{self, Inputs, Opened};
    use crate::print;
    use crate::progress::Progress;
    use crate::scene_options::print_warnings;
    use crate::signals::Shared;

    const MOST_FRAMES: u32 = 100_000;

    let (draft, path) = (
        options
            .variations
            .change(options.changes.apply_to(&options.scene)?)?,
        options.output.as_path(),
    );
    let ensemble = hooke::Ensemble::new(&draft)?;
    let format = Format::of(path).ok_or_else(|| {
        Problem::Refused(format!(
            "-o {} must end in .png, .gif or .mp4",
            path.display()
        ))
    })?;
    let (usual_size, usual_rate) = if format == Format::Gif {
        ([640, 400], 25.0)
    } else {
        ([1280, 720], 60.0)
    };
    let (size, rate) = (
        options.size.unwrap_or(usual_size),
        options.fps.unwrap_or(usual_rate),
    );
    if format == Format::Gif && rate > 50.0 {
        return Err(Problem::Refused(
            "--fps may be at most 50 for a .gif, or players slow it down; write an .mp4".to_owned(),
        ));
    } else if format != Format::Png
        && Film::seconds(ensemble.scene())
            .is_some_and(|seconds| seconds * rate > f64::from(MOST_FRAMES))
    {
        return Err(Problem::Refused(format!(
            "the clip would have more than {MOST_FRAMES} frames; shorten run.duration, raise \
             view.speed, or lower --fps"
        )));
    } else if let Some(lack) = format.lack() {
        return Err(Problem::Device(lack.to_owned()));
    }
    print_warnings(ensemble.extremes());
    let settings = FilmSettings {
        size,
        frames_a_second: (format != Format::Png).then_some(rate),
        is_dark: options.theme == Theme::Dark,
        has_plots: options.plots,
    };
    let mut film = Film::new(draft.clone(), settings).map_err(|error| match error {
        hooke_lab::Error::Scene(error) => error.into(),
        other => Problem::Device(other.to_string()),
    })?;
    outputs::try_out(
        Inputs::new(&draft, ensemble.scene()),
        [Some(path)],
        options.json,
    )?;
    let progress = Progress::start();
    let drawing = |cause: String| Problem::Device(format!("the graphics adapter failed: {cause}"));
    // The old file stays until there is a picture to take its place.
    let mut next = film.next_frame(&progress).map_err(drawing)?;
    progress.check(Problem::Interrupted)?;
    let Opened {
        outputs: [Some(output)],
        has_standard_output,
    } = outputs::open(
        Inputs::new(&draft, ensemble.scene()),
        [Some(path)],
        options.json,
    )?
    else {
        return Ok(());
    };
    let writing = |error| Problem::writing(path.display(), &error);
    let movie = format.start(output, path, size, rate).map_err(writing)?;
    let (movie, mut frames) = (
        Shared::new(movie, |movie| match movie.finish() {
            Ok(()) => Problem::CutShort,
            Err(error) => Problem::writing("the clip", &error),
        }),
        0,
    );
    // The clip is finished in any case, so that it holds the frames so far.
    let mut film_all = || {
        while let Some(pixels) = next.take().filter(|_| frames < MOST_FRAMES) {
            movie.with(|movie| movie.add(pixels)).map_err(writing)?;
            (frames, next) = (frames + 1, film.next_frame(&progress).map_err(drawing)?);
        }
        Ok(())
    };
    let filmed: Outcome = film_all();
    filmed.and(movie.take().finish().map_err(writing))?;
    progress.check(Problem::CutShort)?;
    drop(progress);
    if options.json {
        print::json(&serde_json::json!({ "frames": frames, "time": film.time() }))?;
    } else if !has_standard_output {
        let what = if format == Format::Png {
            "a picture".to_owned()
        } else {
            format!("{frames} frames")
        };
        print::lines([format!(
            "wrote {what} to {}, up to t = {} s",
            path.display(),
            figure(film.time(), 6)
        )])?;
    }
    if let Some(warning) = film.energy_warning().filter(|_| film.failure().is_none()) {
        print::remark("warning", warning);
    }
    film.failure().map_or(Ok(()), |failure| {
        Err(Problem::Simulation(failure.to_string()))
    })
}
