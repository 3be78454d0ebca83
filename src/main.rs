/// A scan makes many small allocations on several threads, which the C library's is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    layerprint::cli::main()
}
