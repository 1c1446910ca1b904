"""Who a person is: second factors and single sign-on, on top of django-allauth."""
