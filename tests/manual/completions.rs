//! `flitsim completions`.

use super::commands::bash;
use crate::common::{flitsim, folder_with};

/// What Bash offers at the end of a line, which it breaks into words at spaces and at `=`.
fn offers(line: &str) -> Vec<String> {
    let words = format!("'{}'", line.replace('=', " = ").replace(' ', "' '"));
    let script = format!(
        r#"eval "$(flitsim completions bash)"
        COMP_LINE='{line}'; COMP_POINT=${{#COMP_LINE}}
        COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        completer=$(complete -p flitsim | sed 's/.*-F \([^ ]*\).*/\1/')
        $completer flitsim "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
        echo "${{COMPREPLY[@]}}""#
    );
    let (status, output) = bash(folder_with(&[("cray-1.toml", "")]).path(), &script);
    assert_eq!(status, 0, "{output}");
    output.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn bash_completes_commands_options_presets_settings_and_choices() {
    for (line, expected) in [
        ("flitsim sw", &["sweep"][..]),
        ("flitsim check --cert", &["--certificate"]),
        ("flitsim scaling --constraint equal-p", &["equal-pins"]),
        ("flitsim run cray", &["cray-t3e", "cray-t3d", "cray-1.toml"]),
        ("flitsim run router.vcs=4 router.buffer_f", &["router.buffer_flits="]),
        ("flitsim check --replay routing.datel", &["routing.dateline="]),
        ("flitsim sweep --vary router.switching=st", &["store-and-forward"]),
        ("flitsim run topology.kind=to", &["torus"]),
        ("flitsim run run.measure=bu", &["buffers"]),
        ("flitsim run topology.file=to", &[]),
        ("flitsim run --packets cray", &["cray-1.toml"]),
    ] {
        assert_eq!(offers(line), expected, "{line}");
    }
}

/// The changes go by the text of clap's scripts, which a new clap may word differently.
#[test]
fn the_scripts_for_powershell_and_elvish_are_mended() {
    for (shell, change) in [("powershell", "$command -replace"), ("elvish", "has-key $completions")]
    {
        assert!(flitsim(&format!("completions {shell}")).stdout.contains(change), "{shell}");
    }
}

#[test]
fn every_shell_gets_a_script() {
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        let script = flitsim(&format!("completions {shell}")).stdout;
        assert!(script.contains("certificate") && !script.contains("@NAMES@"), "{shell}");
    }
    assert_eq!(flitsim("completions csh").status, 2);
}
