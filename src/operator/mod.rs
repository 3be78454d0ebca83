//! Watches Pods and keeps a pair of reports for every image that they run.
