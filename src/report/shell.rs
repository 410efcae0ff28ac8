//! Commands for a reader to paste into a shell.

/// The quoting rules of a shell.
#[derive(Clone, Copy)]
enum Shell {
    Posix,
    /// PowerShell, and cmd.exe too for any argument that needs no escape inside double quotes.
    Windows,
}

impl Shell {
    fn quote(self, argument: &str) -> String {
        let safe_punctuation = match self {
            // shlex would also quote `=` and `,`, which are not special inside an argument.
            Self::Posix => "=,%+-./:@_",
            Self::Windows => "=+-./:\\_",
        };
        let is_safe = |character: char| character.is_ascii_alphanumeric() || safe_punctuation.contains(character);
        if !argument.is_empty() && !argument.starts_with('=') && argument.chars().all(is_safe) {
            return argument.to_owned();
        }
        match self {
            Self::Posix => shlex::try_quote(argument).unwrap_or_default().into_owned(),
            // PowerShell also accepts typographic quotes as delimiters.
            Self::Windows if argument.contains(['"', '“', '”', '„', '$', '`']) || argument.ends_with('\\') => {
                let escaped = ["'", "‘", "’", "‚", "‛"]
                    .iter()
                    .fold(argument.to_owned(), |text, quote| text.replace(quote, &quote.repeat(2)));
                format!("'{escaped}'")
            }
            Self::Windows => format!("\"{argument}\""),
        }
    }
}

/// A command line that this platform's shell splits into exactly `arguments`.
pub fn format_command(arguments: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let shell = if cfg!(windows) { Shell::Windows } else { Shell::Posix };
    arguments.into_iter().map(|argument| shell.quote(argument.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn posix_quoting_round_trips() {
        for argument in ["", "a b", "win_rate>=0.9", "$(x)", "it's", "weapon.*", "a=1,2"] {
            assert_eq!(shlex::split(&Shell::Posix.quote(argument)).unwrap(), [argument]);
        }
    }

    #[test]
    fn windows_quoting_uses_double_quotes_unless_they_would_interpolate() {
        for (argument, expected) in [
            (r"reports\mech", r"reports\mech"),
            (r"My Game\mech.toml", r#""My Game\mech.toml""#),
            ("win_rate>=0.9", r#""win_rate>=0.9""#),
            ("variant=a,b", r#""variant=a,b""#),
            ("it's $HOME", "'it''s $HOME'"),
        ] {
            assert_eq!(Shell::Windows.quote(argument), expected);
        }
    }
}
