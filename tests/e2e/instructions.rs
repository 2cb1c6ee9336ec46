//! What Claude Code loads of a project's instructions after `init`.

use crate::client::{Session, project, read};

#[test]
fn each_agents_file_is_still_loaded_and_our_block_once() {
    for (init, blocks) in [
        ("init", 1),
        ("init --scope local", 1),
        ("init --scope user", 0),
        ("init --minimal", 0),
        ("init --agent claude --agent codex", 1),
    ] {
        let world = project(&[
            ("AGENTS.md", "Rule of the root.\n"),
            ("api/AGENTS.md", "Rule of the API.\n"),
            ("api/notes.txt", "Notes.\n"),
        ]);
        world.write("../AGENTS.md", "Rule from above.\n");
        world.cli(init).ok();
        for folder in [".", "api"] {
            let notes = world.root.join("api/notes.txt");
            let session = Session::play(&world, folder, &[read(notes.to_str().unwrap())], &[]);
            let texts = [
                "Rule of the root",
                "Rule of the API",
                "Rule from above",
                "Working in this project",
            ];
            let times = texts.map(|text| session.times_sent(text));
            assert_eq!(times, [1, 1, 1, blocks], "{init}, in {folder}");
        }
    }
}
