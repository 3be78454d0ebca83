//! Replaces a folder's model atomically, so that no reader or crash sees half of one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Error, MODEL_FILE, ModelFile};

const UNFINISHED_FILE: &str = ".unfinished";

/// Exclusive use of a model's folder; a second writer waits.
pub struct ModelFolder {
    path: PathBuf,
    locked: File,
}

impl ModelFolder {
    /// Creates the folder if need be.
    pub fn lock(path: &Path) -> Result<Self, Error> {
        let lock = || {
            fs::create_dir_all(path)?;
            let folder = File::open(path)?;
            folder.lock().map(|()| folder)
        };
        match lock() {
            Ok(locked) => Ok(Self { path: path.to_owned(), locked }),
            Err(cause) => Err(Error::Write { folder: path.to_owned(), cause }),
        }
    }

    /// Returns an empty model if the folder has none yet.
    pub fn read(&self) -> Result<ModelFile, Error> {
        match ModelFile::read(&self.path) {
            Err(Error::Read { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {
                Ok(ModelFile::default())
            }
            result => result,
        }
    }

    pub fn write(&self, model: &ModelFile) -> Result<(), Error> {
        let replace = || {
            let unfinished = self.path.join(UNFINISHED_FILE);
            let mut file = File::create(&unfinished)?;
            file.write_all(&model.encode())?;
            file.sync_all()?;
            fs::rename(unfinished, self.path.join(MODEL_FILE))?;
            self.locked.sync_all()
        };
        replace().map_err(|cause| Error::Write { folder: self.path.clone(), cause })
    }
}
