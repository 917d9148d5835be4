//! Reading the vertices, texture coordinates and faces of a Wavefront OBJ file.
//!
//! The usual crates renumber the vertices and do not say which line is wrong. Here a particle is a
//! vertex, in order.

use glam::DVec3;
use hooke_schema::key::LARGEST;

#[derive(Debug, Default)]
pub struct Polygons {
    pub vertices: Vec<DVec3>,
    pub texture: Vec<[f32; 2]>,
    pub faces: Vec<Vec<Corner>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub vertex: u32,
    /// Past the end of the list, if it has none.
    pub texture: usize,
}

/// The error is a line's number, from 1, and what is wrong with it. Materials, normals and the like
/// are skipped.
pub fn parse(text: &str) -> Result<Polygons, (usize, String)> {
    let (mut mesh, mut continued) = (Polygons::default(), String::new());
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
            // They change no motion, so a wrong one refuses no mesh.
            Some("vt" | "VT") => mesh.texture.push([(); 2].map(|()| {
                let number = words.next().and_then(|word| word.parse::<f32>().ok());
                number.filter(|own| own.is_finite()).unwrap_or_default()
            })),
            Some("f" | "F") => {
                let face = face(words, &mesh).map_err(|why| (number, why))?;
                highest = face
                    .iter()
                    .map(|corner| (corner.vertex as usize + 1, number))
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
    so_far: &Polygons,
) -> Result<Vec<Corner>, String> {
    let corner = |word: &str| {
        let mut numbers = word.split('/');
        let mut index = |count: usize| match numbers.next()?.parse::<i32>() {
            Ok(index @ 1..) => Some(index as usize - 1),
            Ok(index @ ..=-1) => count.checked_sub(index.unsigned_abs() as usize),
            _ => None,
        };
        let vertex = index(so_far.vertices.len()).ok_or_else(|| {
            let word = word.escape_debug().to_string();
            format!("`{word:.40}` names no vertex; they count from 1, or back from -1")
        })?;
        Ok(Corner {
            vertex: vertex as u32,
            texture: index(so_far.texture.len()).unwrap_or(usize::MAX),
        })
    };
    words.map(corner).collect()
}
