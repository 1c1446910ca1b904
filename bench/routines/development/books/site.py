# mypy: disable-error-code="import-not-found"
"""Django Ledger, a bookkeeping system."""

from typing import Any

from django.urls import include, path

from bench.routines import cast, django_site


def seed(clerk: Any) -> None:
    from django_ledger.models import EntityModel, ItemModel

    firm = EntityModel.create_entity("Example Trading", use_accrual_method=True, admin=clerk, fy_start_month=1)
    firm.slug = "example-trading"
    EntityModel.objects.filter(pk=firm.pk).update(slug=firm.slug)
    chart = firm.create_chart_of_accounts(assign_as_default=True, commit=True, coa_name="Accounts")
    firm.populate_default_coa(activate_accounts=True, coa_model=chart)
    for name in cast.FIRMS:
        address = {"address_1": f"{len(name)} Mill Lane", "city": "Exampleton", "state": "NY", "zip_code": "10001"}
        contact = {"country": "US", "email": cast.email(name), "phone": cast.phone(name)}
        firm.create_vendor({"vendor_name": name, "description": "", **address, **contact})
    accounts = chart.accountmodel_set.order_by("code")
    piece = firm.create_uom("Piece", "pc")
    for goods in cast.GOODS:
        ItemModel.objects.create(
            entity=firm,
            name=goods,
            sku=cast.slug(goods).upper(),
            default_amount=cast.amount(goods),
            uom=piece,
            item_role=ItemModel.ITEM_ROLE_PRODUCT,
            item_type=ItemModel.ITEM_TYPE_MATERIAL,
            is_product_or_service=True,
            for_inventory=True,
            inventory_account=accounts.filter(role="asset_ca_inv")[0],
            earnings_account=accounts.filter(role="in_operational")[0],
            cogs_account=accounts.filter(role="cogs_regular")[0],
        )


if __name__ == "__main__":
    django_site.configure(["django_ledger"], LOGIN_URL="/auth/login/", LOGIN_REDIRECT_URL="/home/my-dashboard/")
    django_site.urlpatterns += [path("", include("django_ledger.urls", namespace="django_ledger"))]
    django_site.main(seed)
