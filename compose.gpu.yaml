# Gives the processes that run models an NVIDIA GPU. The host needs the NVIDIA Container Toolkit.
# To use it, add to .env: COMPOSE_FILE=compose.yaml:compose.gpu.yaml

x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

services:
  infer: *gpu
  train: *gpu
  models: *gpu
