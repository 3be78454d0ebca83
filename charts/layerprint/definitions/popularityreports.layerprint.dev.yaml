# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: popularityreports.layerprint.dev
spec:
  group: layerprint.dev
  names:
    categories:
    - layerprint
    kind: PopularityReport
    plural: popularityreports
    shortNames:
    - popr
    singular: popularityreport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.rank
      name: Rank
      type: integer
    - jsonPath: .status.pods
      name: Pods
      type: integer
    - jsonPath: .status.usage.workloadCount
      name: Workloads
      type: integer
    - jsonPath: .status.estimate.saving.size
      name: Can-Save
      type: string
    - jsonPath: .status.estimate.context.name
      name: Context
      type: string
    - jsonPath: .status.estimate.pulls.estimate
      name: Est-Pulls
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
    - jsonPath: .status.estimate.pulls.low
      name: Low
      priority: 1
      type: integer
    - jsonPath: .status.estimate.pulls.high
      name: High
      priority: 1
      type: integer
    - jsonPath: .status.estimate.stars.estimate
      name: Est-Stars
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.hub.pulls
      name: Hub-Pulls
      priority: 1
      type: integer
    - jsonPath: .status.estimate.pulls.advice
      name: Advice
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          How much one image is used in this namespace, and how popular images like it
          are.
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
            description: The image's use, features and estimated popularity.
            nullable: true
            properties:
              conditions:
                description: |-
                  Ready is True if the report has an estimate, and otherwise gives the reason. Stalled marks a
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
              estimate:
                description: >-
                  How popular images like this one were on Docker Hub. Absent until a scan
                  succeeds.
                nullable: true
                properties:
                  context:
                    description: The images that this one is compared with.
                    properties:
                      description:
                        description: What kind of images they are.
                        nullable: true
                        type: string
                      images:
                        description: How many they are.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      name:
                        description: "`official` or `community` for a built-in estimator, else the name that it was trained with."
                        type: string
                      year:
                        description: The year in which their pulls and stars were counted. Absent if it is not known.
                        format: uint32
                        minimum: 0.0
                        nullable: true
                        type: integer
                    required:
                    - images
                    - name
                    type: object
                  features:
                    description: What the estimates are made from.
                    properties:
                      actualBytes:
                        description: The size of the layers when unpacked.
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      downloadBytes:
                        description: The size of the layers as stored in the registry.
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      layers:
                        description: The number of layers.
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      os:
                        description: >-
                          The distribution and its release, such as `debian:12`. Absent if the image
                          names none.
                        nullable: true
                        type: string
                      software:
                        default: []
                        description: Which of 28 common programs, such as `curl` and `python`, were found.
                        items:
                          type: string
                        type: array
                      waste:
                        description: The bytes in its layers that can go without changing what it runs.
                        nullable: true
                        properties:
                          bytes:
                            description: The sum of the three kinds.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          cacheBytes:
                            description: Package managers' caches.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          duplicateBytes:
                            description: Further copies of a file.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          places:
                            description: Where most of them lie, the largest first.
                            items:
                              description: One place with bytes that can go.
                              properties:
                                bytes:
                                  description: How much can go.
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                kind:
                                  description: |-
                                    Removed: a later layer deletes or overwrites it. Cache: a package manager's. Duplicate: a
                                    further copy.
                                  enum:
                                  - Removed
                                  - Cache
                                  - Duplicate
                                  type: string
                                layer:
                                  description: The position of its layer, counting from 0 at the base.
                                  format: uint32
                                  minimum: 0.0
                                  type: integer
                                path:
                                  description: The absolute path of a file, or of a folder that holds several.
                                  type: string
                              required:
                              - bytes
                              - kind
                              - layer
                              - path
                              type: object
                            type: array
                          removedBytes:
                            description: Files that a later layer deletes or overwrites.
                            format: uint64
                            minimum: 0.0
                            type: integer
                        required:
                        - bytes
                        - cacheBytes
                        - duplicateBytes
                        - removedBytes
                        type: object
                    type: object
                  pulls:
                    description: The estimated number of pulls.
                    properties:
                      advice:
                        description: |-
                          The recommendation in one line, or "nothing worth changing". It is marked as unproven
                          where the estimator does no better than a constant.
                        type: string
                      error:
                        description: How well the estimator does on images that it has not seen.
                        properties:
                          constant:
                            description: The error of giving every image the same, best count.
                            format: double
                            type: number
                          estimator:
                            description: The estimator's error.
                            format: double
                            type: number
                        required:
                        - constant
                        - estimator
                        type: object
                      estimate:
                        description: >-
                          The typical count of similar images in the context. It is no measurement of
                          this image.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      high:
                        description: The upper end of that interval.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      images:
                        description: The number of the context's images behind the estimate.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      low:
                        description: >-
                          The lower end of an interval that held 80% of the real counts in
                          cross-validation.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      path:
                        description: >-
                          The facts about the image that led to the estimate, from the first decision to
                          the last.
                        items:
                          type: string
                        type: array
                      popular:
                        description: Whether the decision tree classes the image with the context's popular ones.
                        type: boolean
                      recommendation:
                        description: The fewest changes that raise the estimate. Absent if nothing is worth changing.
                        nullable: true
                        properties:
                          changes:
                            description: What to do. The gain needs all of them.
                            items:
                              type: string
                            type: array
                          estimate:
                            description: The estimate for the changed image.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          gain:
                            description: How much higher that is than the present estimate.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          images:
                            description: The number of the context's images behind the new estimate.
                            format: uint32
                            minimum: 0.0
                            type: integer
                        required:
                        - changes
                        - estimate
                        - gain
                        - images
                        type: object
                      reliability:
                        description: That error in words.
                        type: string
                    required:
                    - advice
                    - error
                    - estimate
                    - high
                    - images
                    - low
                    - path
                    - popular
                    - reliability
                    type: object
                  saving:
                    description: What removing the waste would do. Absent if the waste is not known.
                    nullable: true
                    properties:
                      pulls:
                        description: The estimated number of pulls without it, which may be no higher.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      size:
                        description: The waste for people, such as `48 MB (31%)`.
                        type: string
                      stars:
                        description: The estimated number of stars without it.
                        format: uint64
                        minimum: 0.0
                        type: integer
                    required:
                    - pulls
                    - size
                    - stars
                    type: object
                  stars:
                    description: The estimated number of stars.
                    properties:
                      advice:
                        description: |-
                          The recommendation in one line, or "nothing worth changing". It is marked as unproven
                          where the estimator does no better than a constant.
                        type: string
                      error:
                        description: How well the estimator does on images that it has not seen.
                        properties:
                          constant:
                            description: The error of giving every image the same, best count.
                            format: double
                            type: number
                          estimator:
                            description: The estimator's error.
                            format: double
                            type: number
                        required:
                        - constant
                        - estimator
                        type: object
                      estimate:
                        description: >-
                          The typical count of similar images in the context. It is no measurement of
                          this image.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      high:
                        description: The upper end of that interval.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      images:
                        description: The number of the context's images behind the estimate.
                        format: uint32
                        minimum: 0.0
                        type: integer
                      low:
                        description: >-
                          The lower end of an interval that held 80% of the real counts in
                          cross-validation.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      path:
                        description: >-
                          The facts about the image that led to the estimate, from the first decision to
                          the last.
                        items:
                          type: string
                        type: array
                      popular:
                        description: Whether the decision tree classes the image with the context's popular ones.
                        type: boolean
                      recommendation:
                        description: The fewest changes that raise the estimate. Absent if nothing is worth changing.
                        nullable: true
                        properties:
                          changes:
                            description: What to do. The gain needs all of them.
                            items:
                              type: string
                            type: array
                          estimate:
                            description: The estimate for the changed image.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          gain:
                            description: How much higher that is than the present estimate.
                            format: uint64
                            minimum: 0.0
                            type: integer
                          images:
                            description: The number of the context's images behind the new estimate.
                            format: uint32
                            minimum: 0.0
                            type: integer
                        required:
                        - changes
                        - estimate
                        - gain
                        - images
                        type: object
                      reliability:
                        description: That error in words.
                        type: string
                    required:
                    - advice
                    - error
                    - estimate
                    - high
                    - images
                    - low
                    - path
                    - popular
                    - reliability
                    type: object
                required:
                - context
                - features
                - pulls
                - stars
                type: object
              estimatedBy:
                description: What last estimated the image's popularity.
                nullable: true
                properties:
                  estimators:
                    description: The id of the estimators. Others estimate again.
                    type: string
                  release:
                    description: The release of layerprint. Another release estimates again.
                    type: string
                required:
                - estimators
                - release
                type: object
              hub:
                description: |-
                  The repository's real counts. Only for an image from Docker Hub, and only if the
                  administrator lets the operator ask.
                nullable: true
                properties:
                  asked:
                    description: When Docker Hub was asked, which is daily while the image runs.
                    format: date-time
                    type: string
                  pulls:
                    description: >-
                      The pulls of all its tags. Absent if Docker Hub does not say, as for a private
                      repository.
                    format: uint64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  stars:
                    description: Its stars. Absent if Docker Hub does not say.
                    format: uint64
                    minimum: 0.0
                    nullable: true
                    type: integer
                required:
                - asked
                type: object
              pods:
                default: 0
                description: The number of unfinished Pods in this namespace that use the image.
                format: uint32
                minimum: 0.0
                type: integer
              rank:
                description: |-
                  Its place among this namespace's images by that number, from 1. Ties share a place. Absent
                  without Pods.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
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
            type: object
        required:
        - spec
        title: PopularityReport
        type: object
    selectableFields:
    - jsonPath: .spec.digest
    - jsonPath: .status.usage.running
    served: true
    storage: true
    subresources:
      status: {}
