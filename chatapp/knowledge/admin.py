"""Collections, with the upload of their documents and the progress of their indexing."""

from http import HTTPStatus
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet, Sum
from django.forms.widgets import Script
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from chatapp import documents
from chatapp.accounts.requests import refusal
from chatapp.accounts.uploads import takes_upload
from chatapp.catalog.admin.groups import GroupsAdmin, GroupsForm
from chatapp.catalog.models import Collection, Middleware, Provider, Tool
from chatapp.decoding import UnreadableError, check_size
from chatapp.knowledge.models import Document, State

SHOWN = 50


@admin.register(Collection)
class CollectionAdmin(GroupsAdmin):
    form = GroupsForm
    fieldsets = [
        (None, {"fields": ["slug", "only_for"]}),
        (
            _("Search"),
            {
                "description": _("After a change, its documents are indexed again."),
                "fields": ["search", "backend", "model"],
            },
        ),
    ]
    list_display = ["slug", "document_count", "search", "only_for"]

    class Media:
        js = [Script("js/collection.js", type="module")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Collection]:
        rows: QuerySet[Collection] = super().get_queryset(request).annotate(document_count=Count("documents"))
        return rows.order_by("slug")

    @admin.display(description=_("documents"))
    def document_count(self, collection: Any) -> int:
        return int(collection.document_count)

    def response_add(self, request: HttpRequest, obj: Collection, post_url_continue: str | None = None) -> HttpResponse:
        """A new collection is empty, so the next step is its own page."""
        response = super().response_add(request, obj, post_url_continue)
        is_plain = "_save" in request.POST and "_popup" not in request.POST
        return redirect("admin:catalog_collection_change", obj.pk) if is_plain else response

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if collection := kwargs.get("obj"):
            context |= _progress(collection) | {"max_bytes": documents.MAX_BYTES}
        return super().render_change_form(request, context, *args, **kwargs)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Count the documents without listing them, since there may be thousands."""
        count = Document.objects.filter(collection__in=objs).count()
        lacking = {Document._meta.verbose_name} if count and not self.has_change_permission(request) else set()
        stacks = (model.objects.filter(collection__in=objs) for model in (Tool, Middleware, Provider))
        protected = [str(row) for stack in stacks for row in stack.select_related("agent")]
        return [str(row) for row in objs], {_("collections"): len(objs), _("documents"): count}, lacking, protected

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        upload = require_POST(takes_upload(self.upload_view))
        return [
            path("<int:pk>/upload/", guarded(upload), name="catalog_collection_upload"),
            path("<int:pk>/progress/", guarded(self.progress_view), name="catalog_collection_progress"),
            *super().get_urls(),
        ]

    def upload_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        """The body is one file, so that many together are not bound by the limit of a request."""
        if not self.has_change_permission(request):
            raise PermissionDenied
        name, data = request.GET.get("name", ""), request.read(documents.MAX_BYTES + 1)
        try:
            check_size(data, documents.MAX_BYTES)
        except UnreadableError as error:
            return refusal(f"{name} {error}")
        return JsonResponse({"isNew": Document.objects.put(get_object_or_404(Collection, pk=pk), name, data)})

    def progress_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_view_or_change_permission(request):
            raise PermissionDenied
        return render(
            request, "admin/catalog/collection/progress.html", _progress(get_object_or_404(Collection, pk=pk))
        )


def _progress(collection: Collection) -> dict[str, Any]:
    """What needs attention comes first."""
    counts = collection.documents.aggregate(
        all=Count("pk"),
        ready=Count("pk", filter=Q(state=State.READY)),
        failed=Count("pk", filter=Q(state=State.FAILED)),
        passage_count=Sum("passages", default=0),
    )
    rows = collection.documents.alias(is_busy=Q(state=State.INDEXING), is_fine=Q(problem=""))
    return {
        "counts": counts,
        "done": counts["ready"] + counts["failed"],
        "documents": rows.order_by("-is_busy", "is_fine", "-heard_at")[:SHOWN],
        "list_url": reverse("admin:knowledge_document_changelist", query={"collection__id__exact": collection.pk}),
    }


@admin.register(Document)
class DocumentAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Documents are part of their collection, and go by its permissions."""

    fields = list_display = ("name", "collection", "progress", "passages", "problem")
    list_filter = ["collection", "state"]
    list_select_related = ["collection"]
    search_fields = ["name"]
    ordering = ["name"]
    actions = ["index_again"]

    @admin.display(description=_("state"), ordering="state")
    def progress(self, document: Document) -> str:
        state = document.get_state_display()
        return format_html("{} {}%", state, document.percent) if document.state == State.INDEXING else state

    @admin.action(description=_("Index again"), permissions=["delete"])
    def index_again(self, request: HttpRequest, chosen: Any) -> None:
        self.message_user(request, _("Waiting to be indexed: %(count)d.") % {"count": chosen.index_again()})

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """It leads back to the collection, where the link to it is."""
        document = self.get_object(request, object_id)
        response = super().delete_view(request, object_id, extra_context)
        is_done = response.status_code == HTTPStatus.FOUND
        return redirect("admin:catalog_collection_change", document.collection_id) if document and is_done else response

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        """One at a time, since one transaction for thousands would hold up live replies."""
        for document in queryset:
            document.delete()

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Document | None = None) -> bool:
        return request.user.has_perm("catalog.view_collection") or self.has_delete_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Document | None = None) -> bool:
        return request.user.has_perm("catalog.change_collection")

    def has_add_permission(self, request: HttpRequest, obj: Document | None = None) -> bool:
        return False

    has_change_permission = has_add_permission
