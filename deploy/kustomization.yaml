apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - layerprint.yaml
images:
  # Put the repository that you pushed target/image to in newName.
  - name: registry.example/layerprint
    newName: registry.example/layerprint
