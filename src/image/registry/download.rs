//! Moves what a registry sends from one socket to another, as far as the meter admits it.

use tokio::net::tcp::{ReadHalf, WriteHalf};

use super::meter::Meter;
use crate::image::Error;

const CHUNK_BYTES: usize = 256 << 10;

/// Splices through a pipe, which hands the kernel's pages on without copying them.
#[cfg(target_os = "linux")]
pub(super) async fn download(
    from: ReadHalf<'_>,
    to: WriteHalf<'_>,
    meter: &Meter,
) -> Result<(), Error> {
    use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, splice};
    use tokio::io::Interest;

    let (from, to, flags) = (from.as_ref(), to.as_ref(), SpliceFlags::NONBLOCK);
    let (outlet, inlet) = std::io::pipe()?;
    // Past a user's quota the pipe stays small, which is only slower.
    fcntl_setpipe_size(&inlet, CHUNK_BYTES).ok();

    // The pipe is empty before each fill, so only a socket can be what would block.
    let fill = || Ok(splice(from, None, &inlet, None, CHUNK_BYTES, flags)?);
    while let mut held @ 1.. = from.async_io(Interest::READABLE, fill).await? {
        meter.admit(held).await?;
        while held > 0 {
            let drain = || Ok(splice(&outlet, None, to, None, held, flags)?);
            held -= to.async_io(Interest::WRITABLE, drain).await?;
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub(super) async fn download(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    meter: &Meter,
) -> Result<(), Error> {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let mut buffer = Vec::with_capacity(CHUNK_BYTES);
    while from.read_buf(&mut buffer).await? > 0 {
        meter.admit(buffer.len()).await?;
        to.write_all(&buffer).await?;
        buffer.clear();
    }
    Ok(())
}
