//! Reading the vertices and faces of a Wavefront OBJ file.
//!
//! The usual crates renumber the vertices and do not say which line is wrong. Here a particle is a
//! vertex, in order.

use glam::DVec3;
use hooke_schema::key::LARGEST;

#[derive(Debug, Default)]
pub struct Mesh {
    pub vertices: Vec<DVec3>,
    pub faces: Vec<Vec<u32>>,
}

/// The error is a line's number, from 1, and what is wrong with it. Materials, normals and the like
/// are skipped.
pub fn parse(text: &str) -> Result<Mesh, (usize, String)> {
    let (mut mesh, mut continued) = (Mesh::default(), String::new());
    // A face may name a vertex that comes later. This is the highest one named, and where.
    let mut highest = (0, 0);
    for (number, line) in (1..).zip(text.lines()) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        continued.push_str(line.trim_end_matches('\\'));
        if line.ends_with('\\') {
            continued.push(' ');
            continue;
        }
        let mut words = continued.split_whitespace();
        match words.next() {
            Some("v" | "V") => mesh
                .vertices
                .push(vertex(words).map_err(|why| (number, why))?),
            Some("f" | "F") => {
                let face = face(words, mesh.vertices.len()).map_err(|why| (number, why))?;
                highest = face
                    .iter()
                    .map(|&corner| (corner as usize + 1, number))
                    .fold(highest, std::cmp::max);
                mesh.faces.push(face);
            }
            _ => {}
        }
        continued.clear();
    }
    match highest {
        (named, number) if named > mesh.vertices.len() => Err((
            number,
            format!(
                "it names vertex {named}, and there are {}",
                mesh.vertices.len()
            ),
        )),
        _ => Ok(mesh),
    }
}

fn vertex<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<DVec3, String> {
    let mut coordinate = || {
        let word = words.next().ok_or("a vertex needs three numbers")?;
        let hint = if word.contains(',') {
            "; a decimal point is written `.`"
        } else {
            ""
        };
        let number = word.parse::<f64>().ok().filter(|x| x.abs() <= LARGEST);
        number.ok_or_else(|| {
            format!(
                "`{:.40}` is not a finite number{hint}",
                word.escape_debug().to_string()
            )
        })
    };
    Ok(DVec3::new(coordinate()?, coordinate()?, coordinate()?))
}

fn face<'a>(
    words: impl Iterator<Item = &'a str>,
    vertices_so_far: usize,
) -> Result<Vec<u32>, String> {
    let corner = |word: &str| {
        let index = match word.split('/').next().unwrap_or_default().parse::<i32>() {
            Ok(index @ 1..) => Some(index as usize - 1),
            Ok(index @ ..=-1) => vertices_so_far.checked_sub(index.unsigned_abs() as usize),
            _ => None,
        };
        let word = || word.escape_debug().to_string();
        index.map(|index| index as u32).ok_or_else(|| {
            format!(
                "`{:.40}` names no vertex; they count from 1, or back from -1",
                word()
            )
        })
    };
    words.map(corner).collect()
}
