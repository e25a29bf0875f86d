//! `flitsim completions`.

use clap_complete::Shell;

use super::common::{Status, print};
use crate::Result;
use crate::config::presets::PRESETS;
use crate::report::settings::choices;
use crate::study::catalogue;

/// Print a script with which a shell completes flitsim's commands and options
///
/// In Bash and fish it also completes presets, settings and their choices.
///
/// Elvish takes `eval (flitsim completions elvish | slurp)` in rc.elv, and PowerShell takes
/// `flitsim completions powershell | Out-String | Invoke-Expression` in $PROFILE.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(flitsim completions bash)   # in ~/.bashrc
  flitsim completions zsh > _flitsim   # in a folder of $fpath
  flitsim completions fish > flitsim.fish   # in ~/.config/fish/completions")]
pub struct Args {
    /// The shell
    shell: Shell,
}

impl Args {
    pub fn execute(self, mut program: clap::Command) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "flitsim", &mut script);
        let template = match self.shell {
            Shell::Bash => include_str!("completions/settings.bash"),
            Shell::Fish => include_str!("completions/settings.fish"),
            _ => "",
        };
        let script = mend(self.shell, &String::from_utf8_lossy(&script));
        print(&(script + &fill(template, &program)))?;
        Ok(Status::Done)
    }
}

/// Clap's scripts for these shells take every word before the first option for a subcommand, and so
/// know nothing after `run router.vcs=4`. Elvish also leaves file names to the script.
fn mend(shell: Shell, script: &str) -> String {
    match shell {
        Shell::PowerShell => script.replace(
            "switch ($command)",
            "switch ($command -replace '^(flitsim;(?!help;)[^;]+);.*', '$1')",
        ),
        Shell::Elvish => {
            script.replace("    $completions[$command]\n", include_str!("completions/lookup.elv"))
        }
        _ => script.to_owned(),
    }
}

/// To clap, `KEY=VALUE` is free text, so a script of our own lists the settings.
fn fill(template: &str, program: &clap::Command) -> String {
    let commands = (program.get_subcommands())
        .filter(|command| command.get_positionals().any(|it| it.get_id() == "words"));
    let options = (program.get_subcommands().flat_map(clap::Command::get_arguments))
        .filter(|option| option.get_action().takes_values())
        .filter_map(|option| Some(format!("--{}", option.get_long()?)));
    let commands = commands.map(clap::Command::get_name);
    let presets = PRESETS.iter().map(|preset| preset.name.to_owned());
    let keys = catalogue().into_iter().map(|key| format!("{}=", key.name));
    let pairs = catalogue()
        .into_iter()
        .flat_map(|key| choices(key).into_iter().map(|name| format!("{}={name}", key.name)));
    template
        .replace("@COMMANDS@", &commands.collect::<Vec<_>>().join(" "))
        .replace("@OPTIONS@", &options.collect::<Vec<_>>().join(" "))
        .replace("@NAMES@", &presets.chain(keys).collect::<Vec<_>>().join(" "))
        .replace("@CHOICES@", &pairs.collect::<Vec<_>>().join(" "))
}
