//! Questions put to the reports in a cluster.
