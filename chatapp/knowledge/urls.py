from django.urls import path

from chatapp.knowledge import views

urlpatterns = [path("<uuid:document_id>/", views.document, name="document")]
