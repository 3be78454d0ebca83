fn main() -> std::process::ExitCode {
    layerprint::main()
}
