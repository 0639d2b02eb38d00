"""A worker's program, calling the worker API with their link's token."""

from django.test import Client

from annotation.workers import tokens


class WorkerScript:
    def __init__(self, worker):
        self.client = Client(headers={"Authorization": f"Bearer {tokens.worker_token(worker)}"})

    def get(self, path):
        return self.client.get(f"/api/work/{path}").json()

    def post(self, path, **body):
        return self.client.post(f"/api/work/{path}", body, "application/json")

    def lease(self, stage, **options):
        return self.post("pages", stage=stage, **options).json()
