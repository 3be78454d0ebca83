//! Adds releases to a model, retraining only the submodels that they belong to.

mod boost;
mod clusters;
pub mod listings;
mod strings;
mod train;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;

pub(crate) use boost::{Samples, grow_forest};
pub(crate) use clusters::{assign, duplicate_tokens};
pub(crate) use train::{Proposer, separate, train, train_all};

use layerprint_scanner::fingerprint::Rulebook;
use layerprint_scanner::fingerprint::listing::{Listing, PackageKey, package_key};
use layerprint_scanner::fingerprint::model::{
    self, Model, ModelFile, ModelFolder, Routing, Settings,
};
use layerprint_scanner::fingerprint::strings::Build;

/// The model is saved this often, which limits the work lost if the process is killed.
const SAVE_INTERVAL: Duration = Duration::from_secs(3);
const PACKAGES_BETWEEN_SAVES: usize = 64;

/// Listings grouped by package, and sorted within each package.
pub(crate) type Packages = BTreeMap<PackageKey, Vec<Listing>>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error("LightGBM failed: {0}")]
    LightGbm(#[from] lightgbm3::Error),
    #[error("could not start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("LightGBM wrote a model that could not be read back")]
    UnreadableTrees,
    #[error("the submodel of {0} does not separate its own training rows")]
    NotSeparated(String),
    #[error("a test layer is too large: {0}")]
    TooLarge(#[from] layerprint_scanner::layer::limits::Exceeded),
}

/// Counts of what a [`Learner`] has done.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Learned {
    /// This counts releases that are new, or of which a new build was learned.
    pub releases: usize,
    pub already_known: usize,
    pub submodels_trained: usize,
}

/// Adds releases to the model in a locked folder. The folder holds a valid model at every moment.
pub struct Learner {
    pub rules: Rulebook,
    folder: ModelFolder,
    model: ModelFile,
    learned: Learned,
    saved: (Instant, Learned),
}

impl Learner {
    pub fn open(rules: Rulebook, path: &Path) -> Result<Self, Error> {
        let folder = ModelFolder::lock(path)?;
        let learned = Learned::default();
        Ok(Self { rules, model: folder.read()?, folder, learned, saved: (Instant::now(), learned) })
    }

    /// Calls `progress` after each step with the number of listings in that step.
    pub fn learn(
        &mut self,
        mut listings: Vec<Listing>,
        progress: impl Fn(usize),
    ) -> Result<(), Error> {
        listings.sort_by_cached_key(|listing| package_key(&listing.release));
        let same_package =
            |a: &Listing, b: &Listing| package_key(&a.release) == package_key(&b.release);
        let counts: Vec<_> = listings.chunk_by(same_package).map(<[_]>::len).collect();
        // Clusters of several packages would be retrained by every step.
        let step = if self.model.settings == Settings::default() {
            PACKAGES_BETWEEN_SAVES
        } else {
            usize::MAX
        };
        let mut listings = listings.into_iter();
        for count in counts.chunks(step).map(|counts| counts.iter().sum()) {
            self.add(listings.by_ref().take(count))?;
            progress(count);
            if self.saved.0.elapsed() > SAVE_INTERVAL {
                self.save()?;
            }
        }
        Ok(())
    }

    /// Learns to recognise programs, libraries and scripts by their strings.
    pub fn learn_builds(&mut self, builds: Vec<Build>) -> Result<(), Error> {
        let learned = strings::teach(&mut self.model.profiles, builds)?;
        self.learned.releases += learned.releases;
        self.learned.already_known += learned.already_known;
        self.learned.submodels_trained += learned.submodels_trained;
        Ok(())
    }

    /// Returns a copy of the model with everything learned so far.
    pub fn model(&self) -> Model {
        Model::new([self.model.clone()])
    }

    /// Counts releases whose listings were not fetched, because the model already has them.
    pub fn count_as_known(&mut self, releases: usize) {
        self.learned.already_known += releases;
    }

    /// Regroups and retrains everything that is known by its paths.
    pub fn apply(self, settings: Settings) -> Result<(), Error> {
        let (regrouped, _) =
            train_all(self.rules, &group(self.model.listings()), settings, Proposer::Trained)?;
        Ok(self.folder.write(&ModelFile { profiles: self.model.profiles, ..regrouped })?)
    }

    pub fn finish(mut self) -> Result<Learned, Error> {
        self.save()?;
        Ok(self.learned)
    }

    fn save(&mut self) -> Result<(), Error> {
        if self.saved.1.releases != self.learned.releases {
            self.folder.write(&self.model)?;
        }
        self.saved = (Instant::now(), self.learned);
        Ok(())
    }

    fn add(&mut self, listings: impl Iterator<Item = Listing>) -> Result<(), Error> {
        let new = group(listings);
        let by_submodel = self.by_submodel(&new);
        let (submodels, duplicates) = (&self.model.submodels, &self.model.duplicate_tokens);
        let retrain = |(existing, keys): &(Option<usize>, Vec<&PackageKey>)| {
            let known = existing.iter().flat_map(|&number| submodels[number].listings());
            let mut packages: Packages =
                known.map(|(key, listings)| (key.clone(), listings)).collect();
            let mut changed = 0;
            for &key in keys {
                let listings = packages.entry(key.clone()).or_default();
                changed +=
                    new[key].iter().filter(|&listing| listing.clone().merge_into(listings)).count();
            }
            let packages: Vec<_> =
                packages.iter().map(|(key, listings)| (key, listings.as_slice())).collect();
            let submodel =
                (changed > 0).then(|| train(self.rules, &packages, duplicates, Proposer::Trained));
            Ok((*existing, changed, submodel.transpose()?))
        };
        let results = by_submodel.par_iter().map(retrain).collect::<Result<Vec<_>, Error>>()?;

        self.learned.already_known += new.values().map(Vec::len).sum::<usize>();
        for (existing, changed, submodel) in results {
            let Some(submodel) = submodel else { continue };
            self.learned.releases += changed;
            self.learned.already_known -= changed;
            self.learned.submodels_trained += 1;
            match existing {
                Some(number) => self.model.submodels[number] = submodel,
                None => self.model.submodels.push(submodel),
            }
        }
        self.model.submodels.sort_by(|a, b| a.packages().cmp(b.packages()));
        Ok(())
    }

    /// Groups `new` by the submodel that each package joins. `None` stands for a new submodel.
    fn by_submodel<'a>(&self, new: &'a Packages) -> Vec<(Option<usize>, Vec<&'a PackageKey>)> {
        let submodels = self.model.submodels.iter().enumerate();
        let mut submodel_of: BTreeMap<_, _> = submodels
            .flat_map(|(number, submodel)| submodel.packages().iter().map(move |key| (key, number)))
            .collect();
        let settings = self.model.settings;
        if settings.routing != Routing::Package
            && new.keys().any(|key| !submodel_of.contains_key(key))
        {
            let all = group(self.model.listings().chain(new.values().flatten().cloned()));
            for cluster in clusters::clusters(&all.iter().collect::<Vec<_>>(), settings.routing) {
                let Some(number) =
                    cluster.iter().find_map(|&(key, _)| submodel_of.get(key).copied())
                else {
                    continue;
                };
                for (key, _) in cluster.iter().filter_map(|&(key, _)| new.get_key_value(key)) {
                    submodel_of.entry(key).or_insert(number);
                }
            }
        }
        let (joining, unassigned): (Vec<_>, Vec<_>) =
            new.iter().partition(|(key, _)| submodel_of.contains_key(key));
        let numbers: BTreeSet<_> = joining.iter().map(|(key, _)| submodel_of[key]).collect();
        let joiners = |number| {
            joining.iter().map(|&(key, _)| key).filter(|key| submodel_of[key] == number).collect()
        };
        let created = assign(&unassigned, settings).into_iter();
        let created =
            created.map(|packages| (None, packages.into_iter().map(|(key, _)| key).collect()));
        numbers.into_iter().map(|number| (Some(number), joiners(number))).chain(created).collect()
    }
}

pub(crate) fn group(listings: impl IntoIterator<Item = Listing>) -> Packages {
    let mut packages = Packages::new();
    for listing in listings {
        let package = packages.entry(package_key(&listing.release)).or_default();
        listing.merge_into(package);
    }
    packages
}
