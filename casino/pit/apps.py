from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class PitConfig(AppConfig):
    name = "casino.pit"
    default = True


class PitAdminConfig(admin_apps.AdminConfig):
    default = False
    default_site = "casino.pit.admin_site.SetUpSite"
