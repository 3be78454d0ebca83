# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: containersboms.layerprint.dev
spec:
  group: layerprint.dev
  names:
    categories:
    - layerprint
    kind: ContainerSBOM
    plural: containersboms
    shortNames:
    - csbom
    singular: containersbom
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.workload
      name: Workload
      type: string
    - jsonPath: .status.usage.running
      name: Running
      type: boolean
    - jsonPath: .status.vulnerabilities.state
      name: Advisories
      type: string
    - jsonPath: .status.vulnerabilities.critical
      name: Critical
      type: integer
    - jsonPath: .status.vulnerabilities.high
      name: High
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.image
      name: Image
      priority: 1
      type: string
    - jsonPath: .status.summary.os
      name: OS
      priority: 1
      type: string
    - jsonPath: .status.summary.packages
      name: Packages
      priority: 1
      type: integer
    - jsonPath: .status.summary.fingerprint
      name: Fingerprinted
      priority: 1
      type: integer
    - jsonPath: .status.summary.conflict
      name: Conflicts
      priority: 1
      type: integer
    - jsonPath: .status.coverage.unidentifiedPrograms
      name: Unidentified
      priority: 1
      type: integer
    - jsonPath: .status.vulnerabilities.exploited
      name: Exploited
      priority: 1
      type: integer
    - jsonPath: .status.vulnerabilities.medium
      name: Medium
      priority: 1
      type: integer
    - jsonPath: .status.vulnerabilities.low
      name: Low
      priority: 1
      type: integer
    - jsonPath: .status.vulnerabilities.unrated
      name: Unrated
      priority: 1
      type: integer
    - jsonPath: .status.vulnerabilities.excepted
      name: Excepted
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.scan.platform
      name: Platform
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The software in one image that runs, or lately ran, in this namespace.
        properties:
          spec:
            description: Which image the report is about.
            properties:
              digest:
                description: |-
                  The digest that the node reports for the running container: that of a manifest, of a
                  multi-platform index or, for an image without either, of its configuration.
                type: string
              image:
                description: >-
                  The image as the first Pod to run it named it, without a digest. Its tag may
                  have moved.
                type: string
              nodePlatform:
                description: The node's platform, such as linux/amd64. Absent if the Node could not be read.
                nullable: true
                type: string
            required:
            - digest
            - image
            type: object
          status:
            description: What was found in the image.
            nullable: true
            properties:
              advisories:
                additionalProperties:
                  description: >-
                    Time is a wrapper around time.Time which supports correct marshaling to YAML
                    and JSON.  Wrappers are provided for many of the factory methods that the time
                    package offers.
                  format: date-time
                  type: string
                description: |-
                  For each archive of the feed that the findings rest on, the time of its newest advisory.
                  No finding is dropped on the word of an older archive.
                type: object
              baseLayers:
                description: How many of the layers are the base image's, where the image tells.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              briefChecksum:
                description: >-
                  The checksum of the `layerprint.dev/brief` annotations, a packed copy for quick
                  queries.
                nullable: true
                type: string
              conditions:
                description: |-
                  Ready is True if the inventory is complete, and otherwise gives the reason. Stalled marks a
                  failure that is not retried, and Outdated results that could not be renewed.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              coverage:
                description: How much of the image the packages account for.
                nullable: true
                properties:
                  files:
                    description: The number of regular files in the image.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  partlyNamedBundles:
                    description: >-
                      The number of JavaScript bundles that may have more packages than are listed,
                      if any do.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  unaccountedFiles:
                    description: The number of them that no package accounts for.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  unidentified:
                    description: The largest of them.
                    items:
                      description: A compiled program or library that belongs to no package.
                      properties:
                        bytes:
                          description: Its size.
                          format: uint64
                          minimum: 0.0
                          type: integer
                        path:
                          description: Its absolute path.
                          type: string
                      required:
                      - bytes
                      - path
                      type: object
                    type: array
                  unidentifiedPrograms:
                    description: >-
                      The number of compiled programs and libraries that nothing names. Absent means
                      unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  unrecognized:
                    description: |-
                      The largest folders that look like packages and were not recognised, and the bundles that
                      hide a server's dependencies.
                    items:
                      description: A folder that looks like a package, or a server's bundle.
                      properties:
                        files:
                          description: The number of files in it that no package accounts for. It is 0 for a bundle.
                          format: uint32
                          minimum: 0.0
                          type: integer
                        path:
                          description: Its absolute path.
                          type: string
                      required:
                      - files
                      - path
                      type: object
                    type: array
                required:
                - files
                - unaccountedFiles
                type: object
              details:
                description: |-
                  The packages' licences, suppliers, CPEs, checksums and dependencies, as JSON compressed
                  with zstd, in Base64. `layerprint export` unpacks them.
                nullable: true
                type: string
              findings:
                description: >-
                  The known vulnerabilities, most urgent first. With `overflow`, possibly only
                  some.
                items:
                  description: One vulnerability in one package.
                  properties:
                    aliases:
                      description: Its other ids, and those of the advisories that report it.
                      items:
                        type: string
                      type: array
                    epss:
                      description: "EPSS: the probability, from 0 to 1, that it is exploited within 30 days."
                      format: double
                      nullable: true
                      type: number
                    exception:
                      description: Why it was accepted. An excepted finding is in no count, gate or alert.
                      nullable: true
                      properties:
                        expires:
                          description: When the finding counts again.
                          format: date-time
                          nullable: true
                          type: string
                        justification:
                          description: For `not_affected`, one of OpenVEX's justifications.
                          nullable: true
                          type: string
                        reason:
                          description: Why, in its author's words.
                          type: string
                        source:
                          description: The file or resource that it comes from.
                          type: string
                        status:
                          description: "Its VEX status: `not_affected`, `fixed`, or `affected` for a risk that is accepted."
                          type: string
                      required:
                      - reason
                      - source
                      - status
                      type: object
                    exploited:
                      description: Whether CISA lists it as exploited. Absent if that catalogue was not consulted.
                      nullable: true
                      type: boolean
                    fixedVersion:
                      description: The first later version without the vulnerability. Absent if there is no fix.
                      nullable: true
                      type: string
                    id:
                      description: The vulnerability's CVE id, or its advisory's id if it has none.
                      type: string
                    package:
                      description: The affected package's name.
                      type: string
                    packageId:
                      description: The id of the affected package in this SBOM.
                      type: string
                    possible:
                      description: |-
                        Whether the match is uncertain: the package's version is not known and a release close to
                        it is affected, its name or version is a guess, or the advisory's range has lost its end.
                      type: boolean
                    score:
                      description: The CVSS score, from 0 to 10.
                      format: double
                      nullable: true
                      type: number
                    severity:
                      description: |-
                        The rating by the distribution or database that issued the advisory, or else by its CVSS
                        score, or else by another advisory on the same CVE. Unrated if there is none of these.
                      enum:
                      - Unrated
                      - Low
                      - Medium
                      - High
                      - Critical
                      type: string
                    title:
                      description: The vulnerability in one line.
                      type: string
                    vector:
                      description: The CVSS vector that gives the score.
                      nullable: true
                      type: string
                    version:
                      description: >-
                        The installed version. For a possible finding, the closest release that is
                        affected.
                      type: string
                  required:
                  - id
                  - package
                  - packageId
                  - severity
                  - version
                  type: object
                type: array
              layers:
                description: The digests of the image's layers, from the base upwards.
                items:
                  type: string
                type: array
              os:
                description: The distribution that the image is built on.
                nullable: true
                properties:
                  id:
                    description: The distribution's id, such as `debian`.
                    type: string
                  prettyName:
                    description: Its name for people, such as `Debian GNU/Linux 12 (bookworm)`.
                    nullable: true
                    type: string
                  repositories:
                    description: |-
                      The repositories that its packages come from, where they decide which advisories apply:
                      Red Hat's content sets and CPEs, or Ubuntu Pro's services.
                    items:
                      type: string
                    type: array
                  supportEnd:
                    description: The first day without support, as `YYYY-MM-DD`, where `os-release` gives one.
                    nullable: true
                    type: string
                  version:
                    description: Its release, such as `12`. Rolling distributions have none.
                    nullable: true
                    type: string
                required:
                - id
                type: object
              overflow:
                description: |-
                  Present if the lists here were cut to fit, or control characters in them were escaped.
                  `layerprint export` gives them whole and exact.
                nullable: true
                properties:
                  checksum:
                    description: >-
                      The checksum of the compressed contents, and the chunks'
                      `layerprint.dev/contents` label.
                    type: string
                  chunks:
                    description: The names of the chunks in this namespace, in order.
                    items:
                      type: string
                    type: array
                required:
                - checksum
                - chunks
                type: object
              packages:
                description: >-
                  The packages. With `overflow`, possibly only some, those that other tools miss
                  first.
                items:
                  description: One package at one place in the image.
                  properties:
                    claimedVersion:
                      description: For a Conflict, the version that the metadata claims.
                      nullable: true
                      type: string
                    closestVersions:
                      description: >-
                        For a package without a version, the learned releases that its files are
                        closest to.
                      items:
                        type: string
                      type: array
                    ecosystem:
                      description: The kind of package, as a purl type.
                      type: string
                    evidence:
                      description: |-
                        How the package was identified. Verified: metadata and files agree. Declared: metadata
                        alone. Fingerprint: files alone. Inferred: what its own files state, without metadata or
                        a learned release. Modified: its files differ from the release that the
                        metadata names. Conflict: its files are another release than the metadata claims.
                      enum:
                      - Verified
                      - Declared
                      - Fingerprint
                      - Inferred
                      - Modified
                      - Conflict
                      type: string
                    guessed:
                      description: >-
                        Whether its name or version is a guess, so that its findings are only possible
                        ones.
                      type: boolean
                    id:
                      description: Identifies this package within its SBOM.
                      type: string
                    layer:
                      description: The position, counting from 0 at the base, of the layer that brought it.
                      format: uint32
                      minimum: 0.0
                      type: integer
                    licenses:
                      description: |-
                        Its licences, where a report lists them here and not in `details`. `layerprint export`
                        gives them either way.
                      items:
                        type: string
                      type: array
                    location:
                      description: The absolute path of its metadata, or of its files if it has none.
                      type: string
                    modifiedFiles:
                      description: |-
                        For a Modified package, some of the files that differ. For another, native code that is not
                        the build that its record lists, which may only have been stripped.
                      items:
                        type: string
                      type: array
                    name:
                      description: The name as its ecosystem writes it.
                      type: string
                    ownedByOs:
                      description: >-
                        Whether it lies inside an operating system's package, whose advisories then
                        apply instead.
                      type: boolean
                    parent:
                      description: The id of the package that contains this one.
                      nullable: true
                      type: string
                    purl:
                      description: The package URL.
                      type: string
                    source:
                      description: The source package that it was built from.
                      nullable: true
                      properties:
                        name:
                          description: The source package's name.
                          type: string
                        version:
                          description: Its version, where that differs from the binary package's.
                          nullable: true
                          type: string
                      required:
                      - name
                      type: object
                    thirdParty:
                      description: Whether it is a deb, rpm or apk that the image's distribution did not build.
                      type: boolean
                    version:
                      description: >-
                        The installed version. Absent if the files do not settle it; see
                        `closestVersions`.
                      nullable: true
                      type: string
                  required:
                  - ecosystem
                  - evidence
                  - id
                  - layer
                  - location
                  - name
                  - purl
                  type: object
                type: array
              problems:
                description: The files whose packages could not be read, which make the inventory incomplete.
                items:
                  description: A file whose packages could not be read, which makes an inventory incomplete.
                  properties:
                    cause:
                      description: What is wrong with it.
                      type: string
                    path:
                      description: The file's absolute path in the image.
                      type: string
                  required:
                  - cause
                  - path
                  type: object
                type: array
              scan:
                description: What last scanned the image, and what it read.
                nullable: true
                properties:
                  checksum:
                    description: Changes whenever the inventory does, and not with the findings.
                    nullable: true
                    type: string
                  formatVersion:
                    description: The version of this status's format, and of its chunks'.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  manifestDigest:
                    description: >-
                      The digest of the manifest that was read, which is this platform's part of an
                      index.
                    nullable: true
                    type: string
                  model:
                    description: The id of the recognition model. Another model evaluates the image again.
                    type: string
                  platform:
                    description: The platform that the image is built for.
                    nullable: true
                    type: string
                  scanner:
                    description: The release of layerprint. Another release scans the image again.
                    type: string
                required:
                - formatVersion
                - model
                - scanner
                type: object
              summary:
                description: The packages in numbers, overflow included. Absent until a scan succeeds.
                nullable: true
                properties:
                  conflict:
                    description: The number whose files are another release than their metadata claims.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  declared:
                    description: The number known by their metadata alone.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  fingerprint:
                    description: The number found only by their files.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  inferred:
                    description: The number named by what their own files state.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  modified:
                    description: The number whose files differ from the release that their metadata names.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  os:
                    description: The distribution and its release, such as `debian 12`.
                    nullable: true
                    type: string
                  packages:
                    description: The number of packages.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  verified:
                    description: The number whose metadata and files agree.
                    format: uint32
                    minimum: 0.0
                    type: integer
                required:
                - conflict
                - declared
                - fingerprint
                - modified
                - packages
                - verified
                type: object
              supplier:
                description: Who supplies the image, where its labels tell.
                nullable: true
                type: string
              usage:
                default:
                  running: false
                  workloadCount: 0
                description: Where the image runs in this namespace.
                properties:
                  formerWorkloads:
                    description: |-
                      The other workloads that used it within the retention, the latest first. Both lists
                      together are cut at 64 KiB.
                    items:
                      description: What controls a Pod.
                      properties:
                        firstSeen:
                          description: When its first Pod with this image started. Absent if that is not known.
                          format: date-time
                          nullable: true
                          type: string
                        kind:
                          description: Its kind, such as Deployment, or Pod for a Pod that nothing controls.
                          type: string
                        labels:
                          additionalProperties:
                            type: string
                          description: >-
                            The labels of its Pods that the administrator has chosen to record, such as
                            `team`.
                          type: object
                        lastSeen:
                          description: When it was last known to use the image. Absent while it does.
                          format: date-time
                          nullable: true
                          type: string
                        name:
                          description: Its name.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                  lastSeen:
                    description: >-
                      When the image was last known to run. Absent while it runs. Retention counts
                      from here.
                    format: date-time
                    nullable: true
                    type: string
                  running:
                    description: |-
                      Whether the image is in use: by a Pod that has not finished, or by a CronJob that is not
                      suspended.
                    type: boolean
                  workloadCount:
                    description: The number of workloads that use the image, or that used it last.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  workloads:
                    description: >-
                      Those workloads, by kind and name. The list is cut at 40 KiB, or several
                      hundred entries.
                    items:
                      description: What controls a Pod.
                      properties:
                        firstSeen:
                          description: When its first Pod with this image started. Absent if that is not known.
                          format: date-time
                          nullable: true
                          type: string
                        kind:
                          description: Its kind, such as Deployment, or Pod for a Pod that nothing controls.
                          type: string
                        labels:
                          additionalProperties:
                            type: string
                          description: >-
                            The labels of its Pods that the administrator has chosen to record, such as
                            `team`.
                          type: object
                        lastSeen:
                          description: When it was last known to use the image. Absent while it does.
                          format: date-time
                          nullable: true
                          type: string
                        name:
                          description: Its name.
                          type: string
                      required:
                      - kind
                      - name
                      type: object
                    type: array
                required:
                - running
                - workloadCount
                type: object
              vulnerabilities:
                description: The findings in numbers, overflow included, and how far they can be trusted.
                nullable: true
                properties:
                  critical:
                    description: The number of critical findings. Absent means unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  endOfLife:
                    description: Whether the distribution's release is past its end of life.
                    type: boolean
                  excepted:
                    description: The number of excepted findings, which the other counts leave out.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  exploited:
                    description: >-
                      The number of certain findings that CISA lists as exploited. Absent means
                      unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  feedIncomplete:
                    description: |-
                      Whether the feed is to blame for a gap: advisories that the image needs are missing,
                      unreachable, unreadable or stale. `--allow-incomplete` does not excuse that.
                    type: boolean
                  feedUpdated:
                    description: "The feed's age: when the least recently updated of the image's ecosystems last changed."
                    format: date-time
                    nullable: true
                    type: string
                  high:
                    description: The number of findings of high severity. Absent means unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  low:
                    description: The number of findings of low severity. Absent means unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  medium:
                    description: The number of findings of medium severity. Absent means unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  message:
                    description: What was not checked and why, and then notes that leave the state alone.
                    nullable: true
                    type: string
                  notCovered:
                    description: >-
                      The ecosystems and distribution releases in the image that the feed does not
                      cover.
                    items:
                      type: string
                    type: array
                  possible:
                    description: >-
                      The number of possible findings, which the other counts leave out. Absent means
                      unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  state:
                    description: |-
                      Current: everything in the image was checked against current advisories. Partial: something
                      was not. Stale: the advisories are too old, or have stopped. Unknown: nothing was checked.
                    enum:
                    - Current
                    - Partial
                    - Stale
                    - Unknown
                    type: string
                  uncheckedPackages:
                    description: |-
                      The number of packages that were not checked: those of `notCovered`, and those that belong
                      to no ecosystem or have no usable version.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  unrated:
                    description: The number of findings whose advisories give no severity. Absent means unknown.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                required:
                - state
                type: object
              workload:
                description: Its first workload and the number of others, cut to fit `kubectl get`.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: ContainerSBOM
        type: object
    selectableFields:
    - jsonPath: .spec.digest
    - jsonPath: .status.usage.running
    served: true
    storage: true
    subresources:
      status: {}
