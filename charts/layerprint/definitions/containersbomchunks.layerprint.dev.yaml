# Generated from src/api. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: containersbomchunks.layerprint.dev
spec:
  group: layerprint.dev
  names:
    kind: ContainerSBOMChunk
    plural: containersbomchunks
    singular: containersbomchunk
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[0].name
      name: Report
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Part of the contents of a ContainerSBOM that is too large for one object.
        properties:
          spec:
            description: One part of the contents.
            properties:
              data:
                description: |-
                  Base64. Decoded and joined in the order of the report's `status.overflow.chunks`, the parts
                  are one JSON document compressed with zstd.
                type: string
            required:
            - data
            type: object
        required:
        - spec
        title: ContainerSBOMChunk
        type: object
    served: true
    storage: true
