"""The shop's own process: `python -m bench.apps.shop_site FOLDER PORT LANGUAGE`, with SHOP_PASSWORD set.

It is Oscar as it comes, which takes an order on its preview page and has no payment gateway.
"""

import logging
import os
import secrets
import sys
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import django
import oscar
import oscar.defaults
from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.core.management import call_command
from django.urls import URLResolver, include, path

from bench.apps.shop import ADMIN, CUSTOMER, MEMBERS, PRODUCTS

urlpatterns: list[URLResolver] = []


class NoPictures:
    def generate_thumbnail(self, source: object, **options: object) -> SimpleNamespace:
        return SimpleNamespace(url="/static/oscar/img/image_not_found.jpg")


def configure(folder: Path, language: str) -> None:
    context = [
        "django.template.context_processors.request",
        "django.template.context_processors.i18n",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
        "oscar.apps.search.context_processors.search_form",
        "oscar.apps.checkout.context_processors.checkout",
        "oscar.core.context_processors.metadata",
    ]
    defaults = {name: value for name, value in vars(oscar.defaults).items() if name.isupper()}
    settings.configure(
        **defaults | {"OSCAR_THUMBNAILER": f"{__name__}.NoPictures", "OSCAR_SHOP_NAME": "Outdoor shop"},
        SECRET_KEY=secrets.token_urlsafe(),
        ALLOWED_HOSTS=[".localhost"],
        ROOT_URLCONF=__name__,
        SITE_ID=1,
        TIME_ZONE="UTC",
        LANGUAGE_CODE=language,
        LANGUAGES=[(language, language)],
        STATIC_URL="/static/",
        MEDIA_URL="/media/",
        MEDIA_ROOT=folder,
        DATABASES={
            "default": {
                "ENGINE": "django.db.backends.sqlite3",
                "NAME": folder / "shop.sqlite3",
                "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
            }
        },
        INSTALLED_APPS=oscar.INSTALLED_APPS,
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "oscar.apps.basket.middleware.BasketMiddleware",
        ],
        AUTHENTICATION_BACKENDS=[
            "oscar.apps.customer.auth_backends.EmailBackend",
            "django.contrib.auth.backends.ModelBackend",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": context},
            }
        ],
        HAYSTACK_CONNECTIONS={
            "default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": str(folder / "index")}
        },
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # the password lasts for one run
        EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend",
        LOGGING_CONFIG=None,
    )
    django.setup()
    # Making the tables outright is many times faster than migrating to them.
    settings.MIGRATION_MODULES = {app.label: None for app in apps.get_app_configs()}
    storefront: Any = apps.get_app_config("oscar")
    urlpatterns.extend([path("admin/", admin.site.urls), path("", include(storefront.urls[0]))])


def fill(password: str) -> None:
    def add(model: str, **fields: object) -> Any:
        return apps.get_model(model).objects.create(**fields)

    users = apps.get_model("auth.User").objects
    customer = users.create_user("customer", CUSTOMER, password)
    users.create_superuser(ADMIN, "", password)
    for member in MEMBERS:
        users.create_user(member)
    country = add("address.Country", iso_3166_1_a2="GB", printable_name="United Kingdom", is_shipping_country=True)
    address = {"last_name": "Customer", "line1": "1 Example Street", "line4": "London", "postcode": "N1 9GU"}
    add("address.UserAddress", user=customer, country=country, **address)
    kind, partner = add("catalogue.ProductClass", name="Gear"), add("partner.Partner", name="Warehouse")
    for number, (title, price) in enumerate(PRODUCTS.items()):
        product = add("catalogue.Product", title=title, product_class=kind)
        stock = {"partner_sku": number, "price": Decimal(price), "num_in_stock": 50}
        add("partner.StockRecord", product=product, partner=partner, **stock)


if __name__ == "__main__":
    folder_name, port, language_code = sys.argv[1:]
    logging.basicConfig(level=logging.ERROR)
    configure(Path(folder_name), language_code)
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    fill(os.environ["SHOP_PASSWORD"])
    call_command("update_index", verbosity=0)
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False, insecure_serving=True, skip_checks=True)
