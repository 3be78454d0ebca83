fn main() -> std::process::ExitCode {
    layerprint::cli::main()
}
