//! No text may crash the shell layer or keep it past its deadline.

#![no_main]

use harnesskit_shell::{Start, outline, read, split, substitutions, without_redirects, words};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let start = Start::new("/home/dev/app".into(), Some("/home/dev/app".into()), |name| {
        (name == "HOME").then(|| "/home/dev".into())
    });
    for (index, command) in read(text, &start).commands.iter().enumerate() {
        assert!(command.follows.is_none_or(|earlier| earlier < index));
        std::hint::black_box((command.to_string(), command.options("-m -i? --force!")));
    }
    outline(text);
    for (part, _) in split(text) {
        std::hint::black_box((words(part), without_redirects(part), substitutions(part)));
    }
});
