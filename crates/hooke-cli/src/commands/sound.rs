//! `hooke sound`.

use std::path::PathBuf;

use clap::Args;
use hooke::Sound;
use hooke::internal::{Expression, figure};

use crate::outputs::{self, Inputs, Opened};
use crate::print;
use crate::problem::{Outcome, Problem};
use crate::progress::Progress;
use crate::scene_options::{Changes, note_unused_variation, print_warnings};

#[derive(Args)]
pub struct Options {
    /// A scene file, a name from `hooke scenes`, a link, or - for standard input
    scene: PathBuf,
    /// The quantity: a name such as y3, theta0 or energy, or an expression of names
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    of: String,
    #[command(flatten)]
    changes: Changes,
    /// The .wav file: 44,100 Hz, 16 bits, one channel
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Simulated seconds for each one of sound. It multiplies the pitch
    #[arg(long, default_value = "1", allow_hyphen_values = true, value_parser = read_speed)]
    speed: f64,
}

fn read_speed(text: &str) -> Result<f64, String> {
    let speed = Expression::evaluate_constant(text).map_err(|error| error.message)?;
    (speed > 0.0 && speed.is_finite())
        .then_some(speed)
        .ok_or_else(|| "it must be a number above 0".to_owned())
}

pub fn execute(options: &Options) -> Outcome {
    let draft = options.changes.apply_to(&options.scene)?;
    let (scene, paths) = (draft.check()?, [Some(&*options.output)]);
    (scene.quantity(&options.of))
        .map_err(|error| Problem::Refused(format!("--of is wrong: {error}")))?;
    if options
        .output
        .extension()
        .is_some_and(|own| !own.eq_ignore_ascii_case("wav"))
    {
        return Err(Problem::Refused(format!(
            "-o {} must end in .wav",
            options.output.display()
        )));
    }
    print_warnings([scene.clone()]);
    note_unused_variation(&scene);
    outputs::try_out(Inputs::new(&draft, &scene), paths, false)?;
    let sound = Sound::of(&scene, &options.of, options.speed, &Progress::start())?;

    let Opened {
        outputs: [file],
        has_standard_output,
    } = outputs::open(Inputs::new(&draft, &scene), paths, false)?;
    let seconds = figure(sound.samples().len() as f64 / f64::from(Sound::RATE), 3);
    let written = file
        .map(|file| file.write_bytes(&sound.to_wav(), &format!("{seconds} s of sound")))
        .transpose()?;
    print::remarks(&[], sound.warnings());
    print::lines(written.filter(|_| !has_standard_output))
}
