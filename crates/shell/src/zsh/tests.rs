use crate::{Caller, Dialect, Script, Start, Word, read, read_as, read_file_as};

fn start() -> Start {
    Start::new("/app".into(), None, |name| match name {
        "SHELL" => Some("/bin/zsh".into()),
        "HOME" => Some("/home/dev".into()),
        _ => None,
    })
}

/// The arguments of each `rm`, with `<>` around a glob.
fn removed(script: &Script) -> String {
    let shown = |word: &Word| if word.is_glob() { format!("<{word}>") } else { word.to_string() };
    let removals = script.commands.iter().filter(|command| command.program == "rm");
    let each = removals.map(|rm| rm.args.iter().map(shown).collect::<Vec<_>>().join("|"));
    each.collect::<Vec<_>>().join("; ")
}

fn check(cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|(line, expected)| {
        let script = read(line, &start());
        let found = removed(&script);
        (script.gap.is_some() || found != *expected)
            .then(|| format!("{line}\n    {found} {:?}", script.gap))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_value_is_one_word_unless_asked_otherwise() {
    check(&[
        ("d='my work'; rm $d ${d}", "my work|my work"),
        ("d='a b'; rm $=d ${=d} $(echo $d)", "a|b|a|b|a|b"),
        ("g='*.o'; rm $g ${~g} $~g", "*.o|<*.o>|<*.o>"),
        ("for f in *.o; do rm $f; done", "<*.o>"),
        ("setopt SH_WORD_SPLIT; d='a b'; rm $d \"$d\"", "a|b|a b"),
        ("rm $OUT/x ${OUT:-y} \"a$\" $", "$OUT/x|y|a$|$"),
        ("f() { rm $1 \"$@\"; }; f 'a b' c", "a b|a b|c"),
    ]);
}

#[test]
fn arrays_count_from_one() {
    check(&[
        ("a=(x 'y z' w); rm ${a[1]} $a[2] $a[-1] $a[0] $a[9]", "x|y z|w"),
        ("a=(x y); rm $a \"$a\" \"${a[@]}\" \"${(@)a}\"", "x|y|x y|x|y|x|y"),
        ("a=(x y); rm d/$a d/${^a}", "d/x|y|d/x|d/y"),
        ("a=(x y z); i=2; a[1]=w; rm $a[$i] $a[1,2]", "y|w|y"),
        ("s=word; rm $s[1] ${s[2,-1]}", "w|ord"),
        ("a=(*.o(N)); rm $a[2]", "<*.o>"),
    ]);
}

#[test]
fn modifiers_and_flags_apply() {
    check(&[
        ("f=src/a.tar.gz; rm ${f:h} $f:t $f:r $f:e ${f:t:r:u}", "src|a.tar.gz|src/a.tar|gz|A.TAR"),
        ("f=../X; rm ${f:a} $f:A:h $f:l ${f:t:h} $f:/b", "/X|/|../x|.|../X:/b"),
        ("f=a/b.c; rm ${${f:t}%.c} ${f:s/a/b/} ${$(pwd):t}", "b|$(…)|app"),
        ("p=a:b; rm ${(s/:/)p} ${(j:-:)${(s/:/)p}} ${(P)p}", "a|b|a-b|$(…)"),
        ("rm ${(f)\"$(print -l 'a b' c)\"}", "a b|c"),
    ]);
}

#[test]
fn qualifiers_never_hide_a_match() {
    check(&[
        ("rm *(.) *.o(N) **/*(om[1])", "<*>|<*.o>|<**/*>"),
        ("rm d/*(DN)", "<d/*>|<d/.*>"),
        ("rm *.(js|ts) (a|b)/x log<1-9>", "<*.js>|<*.ts>|a/x|b/x|<log[0-9]*>"),
        ("echo *.o(e:'rm $REPLY':)", "<*.o>"),
        ("noglob rm *; nocorrect rm *", "*; <*>"),
    ]);
}

#[test]
fn short_forms_run_their_commands() {
    check(&[
        ("for f (a b) rm $f; rm c", "a; b; c"),
        ("for f in a b; rm $f && rm c", "a; c; b; c"),
        ("for f (a\n b) { rm $f }", "a; b"),
        ("for k v (a b c d) rm $v $k", "b|a; d|c"),
        ("for ((i = 0; i < 2; i++)) rm a # note", "a"),
        ("foreach f (a b)\n rm $f\nend", "a; b"),
        ("if [[ -f a ]] { rm a } elif (( 1 )) { rm b } else { rm c }", "a; b; c"),
        ("if [[ -f a ]] rm a; while [[ -f b ]] { rm b }", "a; b"),
        ("{ rm a } always { rm b }; {rm c}", "a; b; c"),
        ("() { rm $1 } a; function { rm $2 } a b; f() rm c; f", "a; b; c"),
        ("repeat 2 rm a; repeat 2 { rm b }; repeat $n; do rm c; done", "a; a; b; b; c"),
        ("case x { (a|b) rm a ;| *.(c|h)) rm b ;; }", "a; b"),
        ("echo \"$(for f (a) rm $f)\" `repeat 1 rm b`", "a; b"),
        ("for f (a) cat <<E\nrepeat 2 rm b\nE\nrm c", "c"),
        ("{project}/run; rm a", "a"),
        ("rm a &! rm b &|", "a; b"),
        ("=rm a; sudo =rm b; diff =(rm c) x; [ a = b ]", "a; b; c"),
        ("echo a | read f; rm $f", "a"),
    ]);
}

#[test]
fn redirects_reach_their_files() {
    let last = |line: &str| read(line, &start()).commands.pop().unwrap();
    assert_eq!(last("echo x >! a >>! b &>! c 2>!d").to_string(), "echo x > a >> b > c > d");
    let script = read("< .env", &start());
    let shown: Vec<_> = script.commands.iter().map(|cat| (cat.to_string(), cat.shown)).collect();
    assert_eq!(shown, [("cat .env".into(), false), ("cat".into(), true)]);
}

#[test]
fn only_what_zsh_runs_is_zsh() {
    let probe = "d=\"a b\"; rm $d";
    let zsh = "a b";
    let bash = "a|b";
    check(&[
        (&format!("eval '{probe}'"), zsh),
        (&format!("bash -c '{probe}'"), bash),
        (&format!("ssh web '{probe}'"), bash),
        (&format!("echo '{probe}' > x; ./x"), bash),
        (&format!("echo '#!/bin/zsh\n{probe}' > x; ./x"), zsh),
    ]);
    let chosen = Start::new("/app".into(), None, |name| {
        Some(if name == "CLAUDE_CODE_SHELL" { "/bin/bash" } else { "/bin/zsh" }.into())
    });
    assert_eq!(removed(&read(probe, &chosen)), bash);
    assert_eq!(removed(&read(&format!("zsh -c '{probe}'"), &chosen)), zsh);
    assert_eq!(removed(&read_as(Dialect::Zsh, probe, &chosen)), zsh);
    assert_eq!(removed(&read_file_as(Dialect::Zsh, probe, &Word::new("x"), &[], &chosen)), zsh);
    for (line, shebang, expected) in [
        ("zsh x.sh", "", zsh),
        ("source x.sh", "", zsh),
        ("./x", "#!/usr/bin/env zsh", zsh),
        ("./x", "", bash),
        ("bash x.sh", "#!/bin/zsh", bash),
        ("make", "", bash),
    ] {
        let caller = Caller::of(read(line, &start()).commands.last().unwrap());
        let script = read(&format!("{shebang}\n{probe}"), &start().called_by(caller));
        assert_eq!(removed(&script), expected, "{line}");
    }
}

#[test]
fn a_command_keeps_its_line() {
    let caller = Caller { dialect: Some(crate::Dialect::Zsh), ..Caller::default() };
    let script = read("repeat 1 repeat 1 ls\nrm a\n\n\n\n", &start().called_by(caller));
    assert_eq!(script.commands[1].origin.line, 2);
}

#[test]
fn broken_text_ends_and_is_a_gap() {
    let line = "for é (a $f[1]:h) { if [[ é ]] { () { < é(D) ${(s:é:)${é}[1]} } =(é) } } <<é\né";
    for (at, _) in line.char_indices() {
        read(&line[..at], &start());
        read(&line[at..], &start());
    }
    for line in ["for f (a b", "{ rm a } always", "foreach f (a) rm $f"] {
        assert!(read(line, &start()).gap.is_some(), "{line}");
    }
    assert!(read(&format!("{}ls", "repeat 2 ".repeat(300)), &start()).gap.is_some());
}
