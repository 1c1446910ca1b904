from django.http import HttpRequest, JsonResponse

from tasks.models import Installation


def healthz(request: HttpRequest) -> JsonResponse:
    Installation.objects.exists()
    return JsonResponse({"status": "ok"})
