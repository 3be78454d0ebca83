# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: namespacewatches.layerprint.dev
spec:
  group: layerprint.dev
  names:
    kind: NamespaceWatch
    plural: namespacewatches
    singular: namespacewatch
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.operator.namespace
      name: Operator
      type: string
    - jsonPath: .spec.watched
      name: Watched
      type: boolean
    - jsonPath: .spec.unreportedCount
      name: Unreported
      type: integer
    - jsonPath: .spec.since
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Says that an operator watches this namespace, and which images in use have no
          report.
        properties:
          spec:
            description: >-
              Which operator watches the namespace, and what it could not report. The
              operator writes it.
            properties:
              labels:
                additionalProperties:
                  type: string
                description: |-
                  The Namespace's labels that the administrator has chosen to record, such as `team`. Each
                  counts for the workloads here that have no label of that key.
                type: object
              operator:
                description: Where the operator's Leases are. It is alive while one of them is.
                properties:
                  group:
                    description: Their `layerprint.dev/group` label, which changes with the targets.
                    type: string
                  name:
                    description: The operator's name, which stays when its targets change.
                    type: string
                  namespace:
                    description: The namespace that they are in.
                    type: string
                required:
                - group
                - name
                - namespace
                type: object
              retentionSeconds:
                description: How long reports and workloads are kept after they were last seen.
                format: uint64
                minimum: 0.0
                type: integer
              since:
                description: Since when its Pods have been watched.
                format: date-time
                type: string
              unreported:
                description: Those images. The list is cut at 64 KiB.
                items:
                  description: An image in use that has no ContainerSBOM.
                  properties:
                    cause:
                      description: Why it has no report.
                      type: string
                    digest:
                      description: Its digest. Absent if no node has run it yet.
                      nullable: true
                      type: string
                    image:
                      description: The image as its workload names it.
                      type: string
                    workloads:
                      description: The workloads that use it.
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
                  - cause
                  - image
                  type: object
                type: array
              unreportedCount:
                default: 0
                description: The number of images in use that have no ContainerSBOM.
                format: uint32
                minimum: 0.0
                type: integer
              watched:
                description: >-
                  False once the namespace has left the operator's targets. Its reports then only
                  age.
                type: boolean
            required:
            - operator
            - retentionSeconds
            - since
            - watched
            type: object
        required:
        - spec
        title: NamespaceWatch
        type: object
    served: true
    storage: true
