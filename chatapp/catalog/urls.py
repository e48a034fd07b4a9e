from django.urls import path

from chatapp.catalog import views

urlpatterns = [path("<slug:slug>/picture/", views.picture, name="agent_picture")]
