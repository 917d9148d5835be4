//! An MP4, by piping the frames to ffmpeg.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use super::Movie;

pub struct Mp4(Child);

pub fn is_ffmpeg_there() -> bool {
    Command::new("ffmpeg").arg("-version").output().is_ok()
}

impl Mp4 {
    pub fn new(path: &Path, [width, height]: [u32; 2], frames_a_second: f64) -> io::Result<Self> {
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
            .args([
                "-colorspace",
                "bt709",
                "-crf",
                "18",
                "-movflags",
                "+faststart",
                "-f",
                "mp4",
            ])
            .arg(target);
        // Ctrl-C is for Hooke, which then lets ffmpeg finish the file.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .map(Self)
    }
}

impl Movie for Mp4 {
    fn add(&mut self, pixels: Vec<u8>) -> io::Result<()> {
        let written = self
            .0
            .stdin
            .iter_mut()
            .try_for_each(|pipe| pipe.write_all(&pixels));
        written.map_err(|_| io::Error::other("ffmpeg stopped; its own message is above"))
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        match self.0.wait()?.success() {
            true => Ok(()),
            false => Err(io::Error::other("ffmpeg failed; its own message is above")),
        }
    }
}
