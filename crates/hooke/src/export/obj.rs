//! A shape as a Wavefront OBJ file.

use std::io::{self, BufWriter, Write};

use hooke_models::picture::Shape;

/// Writes a shape as a Wavefront OBJ file, with y up and a vertex for each point, in order.
///
/// # Errors
///
/// If writing fails.
pub fn write_obj(file: impl Write, shape: &Shape) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    shape
        .points
        .iter()
        .try_for_each(|[x, y, z]| writeln!(out, "v {x:?} {y:?} {z:?}"))?;
    writeln!(out, "s 1")?;
    shape
        .triangles
        .iter()
        .try_for_each(|[a, b, c]| writeln!(out, "f {} {} {}", a + 1, b + 1, c + 1))?;
    shape
        .lines
        .iter()
        .try_for_each(|[a, b]| writeln!(out, "l {} {}", a + 1, b + 1))?;
    out.flush()
}
