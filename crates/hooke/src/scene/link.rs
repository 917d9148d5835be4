//! Scenes inside the fragment of a URL, which a browser sends to no server.
//!
//! ```text
//! #v=1&scene=TEXT&example=NAME&embed
//! ```
//!
//! TEXT is the scene's TOML, compressed by zlib, in URL-safe base 64. Scenes and examples may be
//! repeated.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use super::{BuiltIn, Draft, Scene, SceneError};

const VERSION: u32 = 1;
/// Of a fragment, in characters. Some browsers open no longer one.
const LONGEST: usize = 1 << 20;
const LARGEST_SCENE: usize = 4 << 20;
const MOST_SCENES: usize = 16;

/// What a link to the lab holds.
///
/// ```
/// use hooke::{Draft, Link};
///
/// let mut draft = Draft::open("pluck")?;
/// draft.set("model.tension", "4")?;
/// let url = format!("https://example.org/hooke/{}", Link::new(vec![draft]).fragment()?);
/// assert!(Link::parse(&url)?.drafts[0].to_toml()?.contains("tension = 4"));
/// # Ok::<(), hooke::SceneError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Link {
    /// The scenes, which stand side by side.
    pub drafts: Vec<Draft>,
    /// Whether the lab opens without its side panels.
    pub is_embedded: bool,
}

fn damaged(how: &str) -> SceneError {
    SceneError::new(format!(
        "this link is damaged: {how}. Ask for it again, or for the scene's file."
    ))
}

fn unpack(text: &str) -> Result<Draft, SceneError> {
    let cut = || damaged("its scene was cut short or altered");
    let packed = URL_SAFE_NO_PAD.decode(text).map_err(|_| cut())?;
    let bytes = decompress_to_vec_zlib_with_limit(&packed, LARGEST_SCENE).map_err(|error| {
        match error.status {
            TINFLStatus::HasMoreOutput => too_large(),
            _ => cut(),
        }
    })?;
    Draft::received("the link", &bytes)
}

fn too_large() -> SceneError {
    SceneError::new(format!(
        "the scene is too large for a link, which may have {LONGEST} characters, {MOST_SCENES} \
         scenes, and {} MiB in each. Share the scene's file instead.",
        LARGEST_SCENE >> 20
    ))
}

impl Link {
    /// A link to the whole lab.
    pub fn new(drafts: Vec<Draft>) -> Self {
        Self {
            drafts,
            is_embedded: false,
        }
    }

    /// Reads a URL, or its fragment from the `#` on. Its scenes can read no file.
    ///
    /// # Errors
    ///
    /// If it is damaged, too large, or from a later version.
    pub fn parse(url: &str) -> Result<Self, SceneError> {
        let fragment = url.split_once('#').map_or(url, |(_, fragment)| fragment);
        if fragment.len() > LONGEST {
            return Err(too_large());
        }
        // Mail programs wrap long lines, escape signs, and take the end of a sentence into the
        // link.
        let escapes = [
            ("%26", "&"),
            ("%3D", "="),
            ("%3d", "="),
            ("&amp;", "&"),
            ("%20", ""),
        ];
        let fragment = escapes
            .iter()
            .fold(fragment.replace(char::is_whitespace, ""), |text, (a, b)| {
                text.replace(a, b)
            });
        let fields = fragment.trim_end_matches(['.', ',', ')', '>']).split('&');
        let mut fields = fields.map(|field| field.split_once('=').unwrap_or((field, "")));
        match fields
            .next()
            .filter(|field| field.0 == "v")
            .and_then(|field| field.1.parse::<u32>().ok())
        {
            Some(VERSION) => {}
            Some(2..) => {
                return Err(SceneError::new(
                    "this link was made by a newer Hooke; upgrade this one".to_owned(),
                ));
            }
            _ => return Err(damaged("it does not start with #v=1")),
        }
        let mut link = Self::new(Vec::new());
        for (name, value) in fields {
            match name {
                "scene" | "example" if link.drafts.len() == MOST_SCENES => return Err(too_large()),
                "scene" => link.drafts.push(unpack(value)?),
                "example" => link.drafts.push(
                    BuiltIn::named(value)
                        .ok_or_else(|| damaged("no example has its name"))?
                        .draft(),
                ),
                "embed" => link.is_embedded = true,
                _ => {}
            }
        }
        if link.drafts.is_empty() {
            Err(damaged("it holds no scene"))
        } else {
            Ok(link)
        }
    }

    /// The end of the URL, from its `#` on.
    ///
    /// # Errors
    ///
    /// If a scene is wrong, is too large, or reads a mesh. Measured data go inside it.
    pub fn fragment(&self) -> Result<String, SceneError> {
        let write = |draft: &Draft| {
            let scene = draft.check()?;
            Ok((draft.to_toml_as(&scene)?, scene))
        };
        let written = self
            .drafts
            .iter()
            .map(write)
            .collect::<Result<Vec<_>, _>>()?;
        let scenes: Vec<_> = written
            .iter()
            .map(|(text, scene)| (&**text, scene))
            .collect();
        Self::fragment_of(&scenes, self.is_embedded)
    }

    /// Of scenes that have been checked and written.
    pub(crate) fn fragment_of(
        scenes: &[(&str, &Scene)],
        is_embedded: bool,
    ) -> Result<String, SceneError> {
        let mut fragment = format!("#v={VERSION}");
        for (text, scene) in scenes {
            if let Some(mesh) = scene.mesh_files().first() {
                return Err(SceneError::of_key(
                    &mesh.key,
                    "is a file, which a link cannot hold. Share the files instead.",
                ));
            }
            let text = scene.with_data_inside(text)?;
            fragment += "&scene=";
            URL_SAFE_NO_PAD.encode_string(
                miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 9),
                &mut fragment,
            );
            if text.len() > LARGEST_SCENE
                || fragment.len() > LONGEST - 16
                || scenes.len() > MOST_SCENES
            {
                return Err(too_large());
            }
        }
        Ok(if is_embedded {
            fragment + "&embed"
        } else {
            fragment
        })
    }
}
