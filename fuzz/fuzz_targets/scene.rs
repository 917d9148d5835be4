//! Any bytes, as a scene's file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    hooke::Draft::received("scene", bytes)
        .iter()
        .for_each(hooke_fuzz::exercise);
});
