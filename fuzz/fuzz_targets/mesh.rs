//! Any bytes, as a cloth's OBJ file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = std::env::temp_dir().join(format!("hooke-fuzz-{}.obj", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    let mut draft = hooke::Draft::parse("model.kind = 'cloth'").unwrap();
    draft
        .set(
            "model.mesh",
            &hooke::internal::quoted(&path.to_string_lossy()),
        )
        .unwrap();
    hooke_fuzz::exercise(&draft);
});
