//! The `affix-sim` command.

fn main() -> std::process::ExitCode {
    affix_sim::cli::main()
}
