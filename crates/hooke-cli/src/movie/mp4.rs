//! An MP4, by piping the frames to ffmpeg.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::Movie;

/// Those of H.264, which is what browsers and slides play, each with its setting for high quality.
const ENCODERS: [[&str; 3]; 4] = [
    ["libx264", "-crf", "18"],
    ["libopenh264", "-b:v", "12M"],
    ["h264_videotoolbox", "-b:v", "12M"],
    ["h264_mf", "-b:v", "12M"],
];

pub struct Mp4 {
    ffmpeg: Child,
    /// It holds the lock. On Windows that would keep ffmpeg out too.
    _file: Option<File>,
}

/// The best that ffmpeg has, or else what to do.
pub fn encoder() -> Result<[&'static str; 3], &'static str> {
    let listed = Command::new("ffmpeg").arg("-encoders").output().map_err(|_| {
        "an .mp4 is made by ffmpeg, which is not on the PATH. Install it (on Debian or Ubuntu, the \
         package ffmpeg), or write a .gif"
    })?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let is_listed = |encoder: &[&str; 3]| listed.split_whitespace().any(|word| word == encoder[0]);
    ENCODERS.into_iter().find(is_listed).ok_or(
        "this ffmpeg cannot encode H.264, and browsers and slides would not play its .mp4. Install \
         one with libx264 or libopenh264, or write a .gif",
    )
}

impl Mp4 {
    pub fn new(
        file: File,
        path: &Path,
        [width, height]: [u32; 2],
        frames_a_second: f64,
    ) -> io::Result<Self> {
        // The prefix keeps a name with a colon or a dash from being read as anything else.
        let mut target = OsString::from("file:");
        target.push(path);
        let mut command = Command::new("ffmpeg");
        command.args([
            "-y",
            "-loglevel",
            "error",
            "-f",
            "rawvideo",
            "-pixel_format",
            "rgba",
        ]);
        command.args([
            "-video_size",
            &format!("{width}x{height}"),
            "-framerate",
            &frames_a_second.to_string(),
            "-i",
            "-",
        ]);
        // Players want even sides, halved colour, and to be told the colour space.
        command.args([
            "-vf",
            "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709,format=yuv420p",
        ]);
        command
            .arg("-c:v")
            .args(encoder().map_err(io::Error::other)?)
            .args([
                "-colorspace",
                "bt709",
                "-movflags",
                "+faststart",
                "-f",
                "mp4",
            ])
            .arg(target);
        // Ctrl-C is for Hooke, which then lets ffmpeg finish the file.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
            std::os::windows::process::CommandExt::creation_flags(
                &mut command,
                CREATE_NEW_PROCESS_GROUP,
            );
        }
        Ok(Self {
            _file: cfg!(unix).then_some(file),
            ffmpeg: command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()?,
        })
    }
}

impl Movie for Mp4 {
    fn add(&mut self, pixels: Vec<u8>) -> io::Result<()> {
        let written = self
            .ffmpeg
            .stdin
            .iter_mut()
            .try_for_each(|pipe| pipe.write_all(&pixels));
        written.map_err(|_| io::Error::other("ffmpeg stopped; its own message is above"))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        match self.ffmpeg.wait()?.success() {
            true => Ok(()),
            false => Err(io::Error::other("ffmpeg failed; its own message is above")),
        }
    }
}
