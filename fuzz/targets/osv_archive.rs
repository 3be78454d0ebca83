#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut archive = layerprint_fuzz::archive::Archive::new(data);
    while let Ok(Some(_)) = archive.next_member() {}
});
