//! No content of a store for undo may crash its readers. Each input damages the sample store in one place.

#![no_main]

use std::fs;

use harnesskit_timeline::fuzzing;

const PACK: &[u8] = include_bytes!("../../tests/formats/timeline/packs/00000001.pack");
const CALLS: &[u8] = include_bytes!("../../tests/formats/timeline/calls");
const IDENTITY: &[u8] = include_bytes!("../../tests/formats/timeline/identity.json");

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [frame, low, high, patch @ ..] = input else { return };
    let at = usize::from(u16::from_le_bytes([*low, *high]));
    let folder = std::env::temp_dir().join(format!("harnesskit-fuzz-{}", std::process::id()));
    fs::create_dir_all(folder.join("packs")).unwrap();
    fs::write(folder.join("identity.json"), IDENTITY).unwrap();
    fs::write(folder.join("lock"), "").unwrap();
    fs::write(folder.join("calls"), if *frame == u8::MAX { patch } else { CALLS }).unwrap();
    let pack = fuzzing::patched_pack(PACK, usize::from(*frame), at, patch);
    fs::write(folder.join("packs/00000001.pack"), pack).unwrap();
    fuzzing::read_store(&folder);
});
