from casino.staff.api.operations import Routes

routes = Routes("Reports")
