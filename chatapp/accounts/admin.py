from allauth.account.admin import EmailAddress
from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.utils.translation import gettext_lazy as _

admin.site.site_header = admin.site.site_title = _("Parley admin")
admin.site.index_title = _("Configuration")
# Admin's own form would be a way round allauth's rate limits.
admin.site.login = login_not_required(secure_admin_login(admin.site.login))  # type: ignore[method-assign]
admin.site.unregister(EmailAddress)
