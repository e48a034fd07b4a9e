from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from chatapp.accounts.requests import SignedInRequest
from chatapp.memory.forms import MemoryForm
from chatapp.memory.models import Memory


@never_cache
def memories(request: SignedInRequest, memory_id: int | None = None) -> HttpResponse:
    memory = get_object_or_404(request.user.memories, pk=memory_id) if memory_id else Memory(owner=request.user)
    if (form := MemoryForm(request.POST or None, instance=memory)).is_valid():
        form.save()
        return redirect("memories")
    saved = request.user.memories.values_list("pk", "text")
    return render(request, "settings/memories.html", {"form": form, "memories": saved})


@require_POST
def delete(request: SignedInRequest) -> HttpResponse:
    if (which := request.POST.get("memory", "")) == "all":
        request.user.memories.all().delete()
    elif which.isascii() and which.isdecimal() and len(which) < 19:
        request.user.memories.filter(pk=int(which)).delete()
    return redirect("memories")
