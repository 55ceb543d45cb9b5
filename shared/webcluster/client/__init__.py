"""A typed client for a webcluster server."""

from webcluster.client.calls import Client, WebhookEvent
from webcluster.client.errors import ApiError, ClientError, InvalidWebhook, JobFailed, Unreachable

__all__ = ["ApiError", "Client", "ClientError", "InvalidWebhook", "JobFailed", "Unreachable", "WebhookEvent"]
